// The least that any program must do to check a list of small files: open, stat, read, close and hash each, on all
// cores. scripts/bench compares us with it. It takes only the lists that the benchmark writes, in which the files of a
// folder follow each other.
#include <fcntl.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINES = 1 << 20, BATCH = 64, HEX = 2 * SHA256_DIGEST_LENGTH };

static char *lines[MOST_LINES];
static size_t count;
static atomic_size_t next;

static void check(int folder, const char *name, const char *hex) {
    unsigned char bytes[1 << 16], digest[SHA256_DIGEST_LENGTH];
    struct stat status;
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0 || fstat(file, &status) || read(file, bytes, sizeof bytes) != status.st_size) exit(1);
    close(file);
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, bytes, status.st_size);
    SHA256_Final(digest, &state);
    for (int at = 0; at < HEX; at++) {
        if (hex[at] != "0123456789abcdef"[digest[at / 2] >> (at % 2 ? 0 : 4) & 15]) exit(1);
    }
}

static void *work(void *unused) {
    const char *last = "";
    int folder = -1;
    for (size_t start; (start = atomic_fetch_add(&next, BATCH)) < count;) {
        for (size_t number = start; number < start + BATCH && number < count; number++) {
            char *path = lines[number] + HEX + 2, *slash = strrchr(path, '/');
            *slash = 0;
            if (strcmp(path, last)) {
                close(folder);
                folder = open(last = path, O_RDONLY | O_DIRECTORY);
            }
            check(folder, slash + 1, lines[number]);
        }
    }
    return unused;
}

int main(int argc, char **argv) {
    struct stat status;
    int list = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (list < 0 || fstat(list, &status)) return 2;
    char *text = calloc(status.st_size + 1, 1);
    if (!text || read(list, text, status.st_size) != status.st_size) return 2;
    for (char *line = strtok(text, "\n"); line && count < MOST_LINES; line = strtok(NULL, "\n")) lines[count++] = line;

    pthread_t threads[64];
    long others = sysconf(_SC_NPROCESSORS_ONLN) - 1, started = 0;
    while (started < others && started < 64 && !pthread_create(&threads[started], NULL, work, NULL)) started++;
    work(NULL);
    while (started) pthread_join(threads[--started], NULL);
    return count == 0;
}
