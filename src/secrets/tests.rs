use super::*;

fn rules_in(text: &str) -> Vec<&'static str> {
    hits_in(text).iter().map(|hit| hit.rule.name).collect()
}

/// `@N` stands for N characters of a token, so that this file holds none.
fn expand(sample: &str) -> String {
    match sample.rsplit_once('@').and_then(|(head, n)| Some((head, n.parse().ok()?))) {
        Some((head, n)) => head.chars().chain("Zq7Xw2Lk9Rb4".chars().cycle().take(n)).collect(),
        None => sample.to_owned(),
    }
}

#[test]
fn the_start_of_a_key_is_no_secret_without_the_rest_of_its_line() {
    for sample in ["prefix = 'MC4CAQAwBQYDK2VwBCIEI'", "RWRTY0Iy@55", &format!("{}RWRTY0Iy@200", "A".repeat(21))] {
        assert_eq!(rules_in(&expand(sample)), [""; 0], "{sample}");
    }
}

#[test]
fn finds_each_kind() {
    let samples: &[(&str, &[&str])] = &[
        (
            "private-key",
            &[
                "-----BEGIN PRIVATE KEY-----",
                "-----BEGIN OPENSSH PRIVATE KEY-----",
                "-----BEGIN PGP PRIVATE KEY BLOCK-----",
            ],
        ),
        (
            "private-key-body",
            &[
                "b3BlbnNzaC1rZXktdjEAAAAA@46",
                "RWRTY0Iy@200",
                "\"MC4CAQAwBQYDK2VwBCIEI@43",
                "MIIEvAIBADANBgkqhkiG9w0BAQEFAASC@32",
            ],
        ),
        (
            "bearer-token",
            &["Authorization: Bearer abc", "\"authorization\":\"bearer s3\"", "Bearer @12", "AUTHORIZATION: BEARER x1"],
        ),
        (
            "github-token",
            &[
                "ghp_@16",
                "\x1b[01;31m\x1b[Kghp_\x1b[m\x1b[K@36",
                "\\nghs_@36",
                "releasegho_@36",
                "github_pat_@40",
                "ghr_aaaaaaaa_aaaaaaaa",
            ],
        ),
        ("json-web-token", &["eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.@20", "xeyJhbGciOiJIUzI1NiJ9.e30.@20"]),
        (
            "url-password",
            &[
                "https://ci:pw1@example.org/",
                "redis://:pw@db:6379",
                "ftp://u:p?w#1@h",
                "a://u:123@h",
                r"https:\/\/ci:pw1@h\/",
                "s3://id:wJalrXUtn/K7MDENG+bP@bucket",
            ],
        ),
        (
            "secret-assignment",
            &[
                "NPM_TOKEN=abc",
                "TOKEN=\x1b[32mabc",
                "\x1b[1mTOKEN\x1b[0m=abc",
                "PASSWORD=(xK)9f",
                "PASSWORD=<a>9s",
                "DB_PASSWORD='a b'",
                "API_KEY = \"k\"",
                "DATABASE_URL=postgres://db/x",
                "SECRET=$2b$1",
                "TOKEN=redacted9x",
                "PRIVATE_KEY=a",
            ],
        ),
        ("aws-access-key", &["AKIAABCDEFGH23456789", "\x1b[32mASIAABCDEFGH23456789", "keyAKIAABCDEFGH23456789"]),
        ("aws-secret-key", &["aws_secret_access_key = @40", "AWS_SECRET_ACCESS_KEY=@40"]),
        ("gitlab-token", &["glpat-@20"]),
        ("slack-token", &["xoxb-@10"]),
        ("slack-webhook", &["https://hooks.slack.com/services/T0123456/B0123456/@24"]),
        ("google-api-key", &["AIza@35", "keyAIzaSy@33"]),
        ("google-oauth-secret", &["GOCSPX-@28"]),
        ("stripe-key", &["sk_live_@16", "rk_test_@24"]),
        ("npm-token", &["npm_@36"]),
        ("pypi-token", &["pypi-AgEIcHlwaS5vcmc@50"]),
        ("anthropic-key", &["sk-ant-api03-@40"]),
        ("openai-key", &["sk-@48", "sk-proj-@60", "ask-@48"]),
        (
            "home-path",
            &[
                "/home/kim/x",
                "‘/home/kim/x’",
                "路径/home/kim/x",
                "/cygdrive/d/Users/kim/x",
                "/Users/Kim Lee/x",
                "at /Users/kim/",
                r"C:\Users\Kim Lee\x",
                r"c:\\users\\kim\\x",
                "C:/Users/kim/x",
                "c:/users/kim/x",
                "/mnt/c/users/kim/x",
                r"D:\USERS\KIM~1\x",
                "file:///home/kim/x",
                "-I/home/kim/x",
                "PATH=/bin:/home/kim/bin",
                "/mnt/c/Users/kim/x",
                "a//home/kim/x",
            ],
        ),
        (
            "private-host",
            &[
                "db.internal",
                "http://nas.local:80/",
                "on a.b.internal.",
                "*.corp.internal",
                "ci@BOX.LOCAL",
                r"\\nas.local\share",
            ],
        ),
    ];
    for (rule, texts) in samples {
        for text in *texts {
            assert_eq!(rules_in(&expand(text)), [*rule], "{text}");
        }
    }
}

#[test]
fn leaves_ordinary_text_alone() {
    for text in [
        "settings.local.json",
        "café/home/a/b",
        "docker://alpine:3.19@sha256:00",
        "TOKEN=`gh auth token`",
        "TOKEN=$npmToken",
        "TOKEN=$$TOKEN",
        "TOKEN=$A/$B",
        "TOKEN=REDACTED_TOKEN",
        "API_KEY=sk-...",
        "TOKEN=\x1b[1m***",
        "jdk.internal.misc.Unsafe",
        "package com.acme.internal;",
        ".env.local",
        "~/.local/bin",
        "threading.local()",
        "conf/Makefile.local",
        "a.localhost",
        "https://example.org/home/docs/x",
        "src/home/page/x",
        "https://example.org/#/home/a/b",
        "/home/$USER/x",
        "/home/<user>/x",
        "GET /api/Users/7/",
        "GET /users/7/",
        "/mnt/data/users/7/",
        "/api/v/users/7/",
        "http://h:PORT/api/v1/user/kim@example.org",
        "http://h:port/API/v1/user/kim@example.org",
        "webpack://app:Src/Components/Button2@1.0",
        "route:/users/7/",
        "http://h:8080/Users/Release2Notes@v1",
        "http://h:port/packages/some/thing@1",
        "file://C:/Program2/Files/pkg@1",
        "http://h:PORT1/node/modules/@vite",
        "./home/a/b",
        "Users/a/b",
        "TOKEN=***",
        "TOKEN=$TOKEN",
        "TOKEN=${TOKEN}",
        "TOKEN=\"${{ secrets.X }}\"",
        "TOKEN=<token>",
        "TOKEN=REDACTED.",
        "TOKEN=[MASKED]",
        "TOKEN=",
        "TOKEN= next",
        "TOKEN=\"\"",
        "[\"TOKEN=\",1]",
        "TOKEN=%TOKEN%",
        "TOKEN=xxxx",
        "TOKEN=\\\"***\\\"",
        "TOKEN=&lt;token&gt;",
        "TOKEN=***</out>",
        "TOKEN=your-token-here",
        "TOKEN=gho_****",
        "TOKEN = load()",
        "TOKEN==x",
        "TOKENS=5",
        "token=abc",
        "DATABASE_URL=postgres://u:***@db/x",
        "https://u:${PW}@h/",
        "https://u@h/",
        "see http://h:port or write to a@b",
        "http://h:80?m=a@b",
        "ssh://git@h:22/x",
        "http://[::1]:80/a@b",
        "Authorization: Bearer $TOKEN",
        "Authorization: Bearer <token>",
        "Authorization: Bearer ***",
        "uses bearer authentication",
        "an Authorization: Bearer header.",
        "ghp_@15",
        "highs_solver_options_table",
        "npm_config_registry_that_is_a_long_name",
        "task-0123456789abcdef0123456789abcdef01234567",
        "sk-learn-is-a-library-for-machine-learning-in-python",
        "pk_live_@24",
        "ask_test_configurationvalue",
        "sha512-xAIza@60",
        "AKIAABCDEFGH234567890",
        "EURASIAABCDEFGH23456789",
        "-----BEGIN PUBLIC KEY-----",
        "BEGIN PRIVATE KEY",
        "eyJ2ZXJzaW9uIjozfQ==",
    ] {
        assert_eq!(rules_in(&expand(text)), [""; 0], "{text}");
    }
}

#[test]
fn finds_a_credential_inside_a_location() {
    assert_eq!(rules_in(&expand("/home/kim/ghp_@36")), ["home-path", "github-token"]);
}

#[test]
fn a_stream_gives_the_same_hits_wherever_it_is_cut() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = [
        expand(" ghp_@36 "),
        " /home/kim/x ".into(),
        " TOKEN=*** ".into(),
        "a/home/b/c".into(),
        "\n".into(),
        "x".repeat(9000),
    ];
    for _ in 0..40 {
        let text: String = (0..70).map(|_| random.choice(&pieces).unwrap().as_str()).collect();
        let (mut scanner, mut rest) = (Scanner::default(), text.as_bytes());
        while !rest.is_empty() {
            let most = random.choice([7, 50_000]).unwrap();
            let chunk = upto(rest, random.usize(1..most));
            scanner.feed(chunk);
            assert!(scanner.bytes_held() <= 4 * AHEAD);
            rest = from(rest, chunk.len());
        }
        let (streamed, whole): (_, Vec<_>) = (scanner.finish(), find(text.as_bytes()).collect());
        assert_eq!(streamed.iter().map(|hit| 1 + hit.more).sum::<usize>(), whole.len());
        let lines = whole
            .iter()
            .filter(|hit| hit.rule.is_credential())
            .map(|hit| crate::util::text::line_at(text.as_bytes(), hit.anchor));
        assert!(streamed.iter().filter(|hit| hit.rule.is_credential()).map(|hit| hit.line).eq(lines.take(20)));
    }
}

/// A sentence is masked by these ranges, so one that ends early would leak the rest.
#[test]
fn a_hit_covers_its_secret_and_no_more() {
    for (before, secret, after) in [
        ("key:", "-----BEGIN RSA2 PRIVATE KEY-----\nabc\n-----", "END RSA2"),
        ("Authorization: ", "Bearer \tabc", " next"),
        ("x ", "ghp_@36", " y"),
        ("x ", "github_pat_@16", "-y"),
        ("x ", "eyJhbGciOiJIUzI1NiJ9.e30.@20", ".y"),
        ("https", "://ci:p@w", "@h/"),
        ("https", r":\/\/ci:pw", "@h"),
        ("s3", "://i.d-:wJalrXUtn/K7MDEN", "@h"),
        ("A_", "TOKEN=abc", " y"),
        ("A_", "SECRET = 'a b", "' y"),
        ("", "PASSWORD=\"a b", "\nnext"),
        ("", "PASSWORD=`ab", "` c"),
        ("", "PASSWORD=&quot;ab", " c"),
        ("x ", "AKIAABCDEFGH23456789", "/y"),
        ("secret", "_access_key: \"/+@38", "\""),
        ("x ", "glpat-_-@18", ".y"),
        ("hooks.", "slack.com/services/T/@28", "?y"),
        ("x ", "AIza@35", " y"),
        ("x ", "sk_live_@16", "_y"),
        ("x ", "npm_@30", "_y"),
        ("x ", "sk-ant-@20", ".y"),
        ("x ", "sk-proj-_@19", ".y"),
        ("x ", "sk-@32", "-y"),
        ("x ", "/home/kim@corp/a/b", " y"),
        ("\"", "/home//kim/a", "\""),
        ("C:", r"\\Users\\Kim O'Lee\\a", "<y"),
        ("c:", r"\users\kim\a", " y"),
        ("ci@", "a-b.c_d.internal", ":80"),
        ("é", "nas.LOCAL", "/y"),
    ] {
        let secret = expand(secret);
        let text = format!("{before}{secret}{after}");
        let ranges: Vec<_> = find(text.as_bytes()).map(|hit| &text.as_bytes()[hit.range]).collect();
        assert_eq!(ranges, [secret.as_bytes()], "{text}");
    }
}

#[test]
fn the_shortest_secrets_and_their_near_misses() {
    for (secret, harmless) in [
        ("glpat-@20", "glpat-@19"),
        ("glrt-@20", "glrt-@19"),
        ("Authorization: Bearer abc", "Authorization: Bearerabc"),
        ("xghp_@16", "xghp_Zq7Xw2Lk9Rb4abc_d"),
        ("some-eyJhbGciOi.e30.@8", "eyJhbGciO.e30.@8"),
        ("eyJhbGciOi.e30.@8", "eyJhbGciOi.e3.@8"),
        ("eyJhbGciOi.eyJ.", "eyJhbGciOi.e30.@7"),
        ("a://u:,pw@h", "a://u:80,pw@h"),
        ("a://u:wJalrXUtn/K7MDEN@h", "a://u:wJalrXUtn/K7MDE@h"),
        ("a://u:wJalrXUtn/K7MDEN@h", "a://u:wJalrXUtn/KXMDEN@h"),
        ("xAKIAABCDEFGH23456789 ", "xAKIAABCDEFGH23456789a"),
        (" AKIAABCDEFGH23456789a", "xAKIAABCDEFGH23456789/"),
        (" AIza@35", "xAIza@35"),
        (" AIza@35", " AIza@36"),
        ("ask_live_@24", "ask_live_@23"),
        ("xsk-proj-@20", "xsk-proj-only-lower-case-words"),
        ("sk-0123456789abcdef0123456789abcdef", "xsk-0123456789ABCDEF0123456789ABCDEF0123456789ABCDEF"),
        ("%2F/home/kim/x", "%2G/home/kim/x"),
        ("%20/home/kim/x", "%G0/home/kim/x"),
        ("[1;32m/home/kim/x", "1;32m/home/kim/x"),
        ("[m/home/kim/x", "[am/home/kim/x"),
        ("x:/home/kim/x", "a://h/b:/home/kim/x"),
        ("x /var/home/kim/x", "x/var/home/kim/x"),
        ("x=/var/home/kim/x", "/opt/home/kim/x"),
        ("vscode:///home/kim/x", "http://h/home/kim/x"),
        ("file://h/../../home/kim/x", "http://h/../../home/kim/x"),
        ("/Users/kim/x", "/Users-kim/x"),
        ("/Users/kim/x", "/Userskim/x"),
        ("db.local.", "db.local.*"),
        ("TOK\x1b[1mEN=x", "TOK\x1b[1AEN=x"),
        ("\x1b[2Ask-@32", "\x1bAsk-@32"),
        ("\x1b[1/home/kim/x", "\x1bx/home/kim/x"),
    ] {
        assert_eq!((rules_in(&expand(secret)).len(), rules_in(&expand(harmless)).len()), (1, 0), "{secret} {harmless}");
    }
    assert!(!may_hold_secret("plain words"));
}

#[test]
fn a_match_may_be_thousands_of_bytes_long() {
    assert_eq!(rules_in(&format!("eyJhbGciOi.e30{}.signature", "x".repeat(16_000))), ["json-web-token"]);
}

fn lines_of(scanner: Scanner) -> Vec<(&'static str, usize, usize)> {
    scanner.finish().iter().map(|hit| (hit.rule.name, hit.line, hit.more)).collect()
}

#[test]
fn a_stream_locates_20_credentials_and_one_location() {
    let hits = lines_of(Scanner::of((expand("/home/kim/x\nghp_@36") + "\n").repeat(23).as_bytes()));
    let tokens = (1..=20).map(|number| ("github-token", 2 * number, if number == 20 { 3 } else { 0 }));
    assert_eq!(hits, Vec::from_iter([("home-path", 1, 22)].into_iter().chain(tokens)));
}

#[test]
fn a_secret_is_found_once_wherever_the_window_ends() {
    // The assignment's value is a token, which is found in its place.
    let secret = expand(" TOKEN=ghp_@36") + " /home/kim/x ";
    for before in 2 * AHEAD - 70..2 * AHEAD + 5 {
        let text = ["\n".repeat(before), secret.clone(), ".".repeat(7 * AHEAD)].concat();
        for first in [2 * AHEAD + 1, 3 * AHEAD] {
            let (mut scanner, (head, rest)) = (Scanner::default(), text.as_bytes().split_at(first));
            [head].into_iter().chain(rest.chunks(AHEAD)).for_each(|chunk| scanner.feed(chunk));
            assert_eq!(lines_of(scanner), [("github-token", before + 1, 0), ("home-path", before + 1, 0)]);
        }
    }
}

#[test]
fn only_the_nuls_of_utf16_are_dropped() {
    let wide: String = expand("ghp_@16").chars().flat_map(|c| [c, '\0']).collect();
    for (text, found) in [
        (format!("a log {wide}"), 1),
        (format!("a log {}", wide.trim_end_matches('\0')), 1),
        (expand("a log\0 ghp_@16"), 1),
        (expand("ghp\0_@16"), 0),
    ] {
        assert_eq!(Scanner::of(text.as_bytes()).finish().len(), found, "{text:?}");
    }
}

fn rules_in_binary(bytes: &[u8]) -> Vec<&'static str> {
    let mut scanner = Scanner::for_binary();
    for chunk in [b"\x7fELF\0\xff", bytes, b"\0\x01"] {
        scanner.feed(chunk);
    }
    scanner.finish().iter().map(|hit| hit.rule.name).collect()
}

#[test]
fn a_binary_gives_only_certain_credentials() {
    for (rule, text) in [
        ("github-token", "ghp_@36"),
        ("github-token", "ghp_gho_ghu_ghs_some_more_words_of_a_string_table_that_goes_on_and_on_and_on_ghp_@36"),
        ("slack-token", "xoxb-1029384756-5647382910293-@24"),
        ("aws-access-key", "AKIAABCDEFGH23456789"),
        ("aws-access-key", "AKIAQWRTZPSDFGHKLEIO"),
        ("openai-key", "sk-@48"),
        ("openai-key", "wordssk-proj-@48"),
        ("openai-key", "wordssk-Zq7Xw2Lk9Rb4Zq7Xw2LkT3BlbkFJ@20"),
        ("private-key", "-----BEGIN PRIVATE KEY-----\r\n@64"),
        ("private-key", "-----BEGIN PRIVATE KEY-----\\n@64"),
        ("private-key", "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n@64"),
    ] {
        assert_eq!(rules_in_binary(expand(text).as_bytes()), [rule], "{text}");
    }
    for text in [
        "ghp_gho_ghu_ghs_ghr_github_pat_",
        "ghu_bashUserHOMEnextkoi8CoreTextSlimm",
        "npm_ConfigurationRegistryProviderFactory",
        "glpat-EXPECTED_ANOTHER_VALUE_HERE",
        "ASIAANDOCEANIAREGION",
        "AKIA2222222222222222",
        "base64sk-@48",
        "-----BEGIN PRIVATE KEY-----\0-----END PRIVATE KEY-----\0@64",
        "-----BEGIN PRIVATE KEY-----thekeycouldnotbereadbecauseitisdamagedorcutshort",
        "-----BEGIN PRIVATE KEY-----\n@31",
        "/home/kim/x db.internal TOKEN=abc a://u:pw@h Bearer @40",
        "g\0h\0p\0_\0@36",
    ] {
        assert_eq!(rules_in_binary(expand(text).as_bytes()), [""; 0], "{text}");
    }
}

#[test]
fn random_tokens_are_found_in_a_binary() {
    let mut random = fastrand::Rng::with_seed(5);
    let found = (0..10_000).filter(|_| {
        let body: String = (0..36).map(|_| random.alphanumeric()).collect();
        !rules_in_binary(format!("ghp_{body}").as_bytes()).is_empty()
    });
    let found = found.count();
    assert!(found >= 9_995, "{found}");
}
