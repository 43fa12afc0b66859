//! Message digests: several algorithms over one read of a file.

use aws_lc_rs::digest::{Context, SHA256};
use sha2::Digest as _;
use sha2::digest::DynDigest;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
    Sha3_224,
    Sha3_256,
    Sha3_384,
    Sha3_512,
    Blake2b256,
    Blake2b384,
    Blake2b512,
    Blake3,
}

impl Algorithm {
    /// Those that bags may use. No two have the same length.
    pub const COMMON: [Self; 6] = [Self::Md5, Self::Sha1, Self::Sha224, Self::Sha256, Self::Sha384, Self::Sha512];
    pub const SHA3: [Self; 4] = [Self::Sha3_224, Self::Sha3_256, Self::Sha3_384, Self::Sha3_512];
    const ONLY_IN_LISTS: [Self; 4] = [Self::Blake2b256, Self::Blake2b384, Self::Blake2b512, Self::Blake3];

    pub fn name(self) -> &'static str {
        match self {
            Self::Md5 => "MD5",
            Self::Sha1 => "SHA-1",
            Self::Sha224 => "SHA-224",
            Self::Sha256 => "SHA-256",
            Self::Sha384 => "SHA-384",
            Self::Sha512 => "SHA-512",
            Self::Sha3_224 => "SHA3-224",
            Self::Sha3_256 => "SHA3-256",
            Self::Sha3_384 => "SHA3-384",
            Self::Sha3_512 => "SHA3-512",
            Self::Blake2b256 => "BLAKE2b-256",
            Self::Blake2b384 => "BLAKE2b-384",
            Self::Blake2b512 => "BLAKE2b-512",
            Self::Blake3 => "BLAKE3",
        }
    }

    /// As in `sha256:HEX`. These are spelled out because the name of every file beside a download is compared with them.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Md5 => "md5",
            Self::Sha1 => "sha1",
            Self::Sha224 => "sha224",
            Self::Sha256 => "sha256",
            Self::Sha384 => "sha384",
            Self::Sha512 => "sha512",
            Self::Sha3_224 => "sha3224",
            Self::Sha3_256 => "sha3256",
            Self::Sha3_384 => "sha3384",
            Self::Sha3_512 => "sha3512",
            Self::Blake2b256 => "blake2b256",
            Self::Blake2b384 => "blake2b384",
            Self::Blake2b512 => "blake2b512",
            Self::Blake3 => "blake3",
        }
    }

    /// One of the common ones. It takes `sha256`, `SHA-256` and OpenSSL's `SHA2-256`.
    pub fn named(name: &str) -> Option<Self> {
        let name = plain(name);
        Self::COMMON.into_iter().find(|known| known.prefix() == name)
    }

    /// The common ones, and SHA-3. in-toto writes `sha3_256`.
    pub fn named_in_attestation(name: &str) -> Option<Self> {
        Self::named_in_list(name).filter(|algorithm| !Self::ONLY_IN_LISTS.contains(algorithm))
    }

    /// Any of them. It also takes the short names of b2sum and b3sum.
    pub fn named_in_list(name: &str) -> Option<Self> {
        let name = plain(name);
        match name.as_str() {
            "b2" | "blake2" | "blake2b" => Some(Self::Blake2b512),
            "b3" => Some(Self::Blake3),
            _ => Self::COMMON
                .into_iter()
                .chain(Self::SHA3)
                .chain(Self::ONLY_IN_LISTS)
                .find(|known| known.prefix() == name),
        }
    }

    /// The strong algorithms whose digests look like this one's.
    pub fn of_same_length(self) -> impl Iterator<Item = Self> {
        let all = Self::COMMON.into_iter().chain(Self::SHA3).chain(Self::ONLY_IN_LISTS);
        all.filter(move |other| other.hex_digits() == self.hex_digits() && !other.is_weak())
    }

    pub fn hex_digits(self) -> usize {
        match self {
            Self::Md5 => 32,
            Self::Sha1 => 40,
            Self::Sha224 | Self::Sha3_224 => 56,
            Self::Sha256 | Self::Sha3_256 | Self::Blake2b256 | Self::Blake3 => 64,
            Self::Sha384 | Self::Sha3_384 | Self::Blake2b384 => 96,
            Self::Sha512 | Self::Sha3_512 | Self::Blake2b512 => 128,
        }
    }

    pub fn is_weak(self) -> bool {
        matches!(self, Self::Md5 | Self::Sha1)
    }

    fn start(self) -> State {
        State::Digest(match self {
            Self::Md5 => Box::new(md5::Md5::new()),
            Self::Sha1 => Box::new(sha1::Sha1::new()),
            Self::Sha224 => Box::new(sha2::Sha224::new()),
            Self::Sha256 => return State::Sha256(Context::new(&SHA256)),
            Self::Sha384 => Box::new(sha2::Sha384::new()),
            Self::Sha512 => Box::new(sha2::Sha512::new()),
            Self::Sha3_224 => Box::new(sha3::Sha3_224::new()),
            Self::Sha3_256 => Box::new(sha3::Sha3_256::new()),
            Self::Sha3_384 => Box::new(sha3::Sha3_384::new()),
            Self::Sha3_512 => Box::new(sha3::Sha3_512::new()),
            Self::Blake2b256 => Box::new(blake2::Blake2b256::new()),
            Self::Blake2b384 => Box::new(blake2::Blake2b::<sha2::digest::consts::U48>::new()),
            Self::Blake2b512 => Box::new(blake2::Blake2b512::new()),
            Self::Blake3 => return State::Blake3(Box::default()),
        })
    }
}

fn plain(name: &str) -> String {
    name.to_ascii_lowercase().replace("sha2-", "sha").replace(['-', '_'], "")
}

enum State {
    /// Unlike sha2, aws-lc has vector code for processors without SHA instructions.
    Sha256(Context),
    Digest(Box<dyn DynDigest + Send>),
    Blake3(Box<blake3::Hasher>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(Bytes);

/// A run may hold millions of digests, and nearly all have 32 bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Bytes {
    Usual(Algorithm, [u8; 32]),
    Other(Algorithm, Box<[u8]>),
}

/// The digests of one file, of which there is usually one.
pub type Digests = SmallVec<[Digest; 1]>;

impl Digest {
    fn new(algorithm: Algorithm, bytes: &[u8]) -> Self {
        Self(match bytes.try_into() {
            Ok(usual) => Bytes::Usual(algorithm, usual),
            Err(_) => Bytes::Other(algorithm, bytes.into()),
        })
    }

    pub fn sha256(bytes: &[u8]) -> Self {
        Self::new(Algorithm::Sha256, aws_lc_rs::digest::digest(&SHA256, bytes).as_ref())
    }

    pub fn all_of(bytes: &[u8], algorithms: impl IntoIterator<Item = Algorithm>) -> Digests {
        let mut hasher = Hasher::new(algorithms);
        hasher.update(bytes);
        hasher.finish()
    }

    /// The same bytes, taken for a digest by another algorithm of their length.
    pub fn taken_as(self, algorithm: Algorithm) -> Self {
        if algorithm.hex_digits() == self.algorithm().hex_digits() {
            Self::new(algorithm, self.as_bytes())
        } else {
            self
        }
    }

    /// Reads hex digits of either case.
    pub fn parse(algorithm: Algorithm, hex: &str) -> Option<Self> {
        if hex.len() != algorithm.hex_digits() {
            return None;
        }
        Some(Self::new(algorithm, base16ct::mixed::decode(hex, &mut [0; 64]).ok()?))
    }

    pub fn algorithm(&self) -> Algorithm {
        let (Bytes::Usual(algorithm, _) | Bytes::Other(algorithm, _)) = self.0;
        algorithm
    }

    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Bytes::Usual(_, bytes) => bytes,
            Bytes::Other(_, bytes) => bytes,
        }
    }

    pub fn hex(&self) -> String {
        base16ct::lower::encode_string(self.as_bytes())
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.hex())
    }
}

impl serde::Serialize for Digest {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.hex())
    }
}

/// Computes each of its algorithms once, however often it was named.
#[derive(Default)]
pub struct Hasher(SmallVec<[(Algorithm, State); 1]>);

impl Hasher {
    pub fn new(algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        let Self(mut states) = Self::default();
        for algorithm in algorithms {
            if states.iter().all(|(started, _)| *started != algorithm) {
                states.push((algorithm, algorithm.start()));
            }
        }
        Self(states)
    }

    pub fn update(&mut self, bytes: &[u8]) {
        for (_, state) in &mut self.0 {
            match state {
                State::Sha256(state) => state.update(bytes),
                State::Digest(state) => state.update(bytes),
                State::Blake3(state) => _ = state.update(bytes),
            }
        }
    }

    pub fn finish(self) -> Digests {
        let finish = |(algorithm, state)| match state {
            State::Sha256(state) => Digest::new(algorithm, state.finish().as_ref()),
            State::Digest(state) => Digest::new(algorithm, &state.finalize()),
            State::Blake3(state) => Digest::new(algorithm, state.finalize().as_bytes()),
        };
        self.0.into_iter().map(finish).collect()
    }
}

impl std::io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
