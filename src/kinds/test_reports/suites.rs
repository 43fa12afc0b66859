//! The names of suites, which many tests inherit.

/// An inherited name is copied for each test, so its length must be bounded.
const MAX_BYTES: usize = 1000;

/// The suites around a test, as `outer::inner`.
#[derive(Default)]
pub struct Suites {
    path: String,
    /// The length of `path` before each open suite.
    lengths: Vec<usize>,
}

impl Suites {
    pub fn open(&mut self, name: &str) {
        self.lengths.push(self.path.len());
        let name = cut(name, MAX_BYTES.saturating_sub(self.path.len()));
        if !name.is_empty() && !self.path.is_empty() {
            self.path.push_str("::");
        }
        self.path.push_str(name);
    }

    pub fn close(&mut self) {
        if let Some(length) = self.lengths.pop() {
            self.path.truncate(length);
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// The suite of a test with this class name, which may be empty.
    pub fn or_class<'a>(&'a self, class: &'a str) -> &'a str {
        if class.is_empty() { &self.path } else { class }
    }
}

pub fn inherited(name: &str) -> &str {
    cut(name, MAX_BYTES)
}

fn cut(name: &str, length: usize) -> &str {
    name.get(..name.floor_char_boundary(length)).unwrap_or(name)
}

/// Some .NET runners repeat the class in a test's name and others do not. Without it, a test has one id in all of them.
pub fn without_class<'a>(name: &'a str, class: &str) -> &'a str {
    name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).filter(|_| !class.is_empty()).unwrap_or(name)
}
