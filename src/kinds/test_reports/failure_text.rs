//! The text of the XML element in which a report explains a failure.

use crate::kinds::Context;
use crate::kinds::xml::{Event, Xml};

/// It only watches the events and takes none from the reader, so that `--messages` cannot change what a report says.
pub struct FailureText {
    is_wanted: bool,
    /// It is given the names of the open elements.
    is_inside: fn(&[&str]) -> bool,
    text: String,
}

impl FailureText {
    pub fn new(context: &Context<'_>, is_inside: fn(&[&str]) -> bool) -> Self {
        Self { is_wanted: context.keeps_messages, is_inside, text: String::new() }
    }

    /// Gives the text once its element has ended.
    #[inline]
    pub fn watch(&mut self, event: &Event<'_>, xml: &Xml<'_>) -> Option<String> {
        match event {
            Event::Text(piece) if self.is_wanted && (self.is_inside)(xml.open_elements()) => self.text.push_str(piece),
            Event::End(_) if !self.text.is_empty() => return Some(std::mem::take(&mut self.text)),
            _ => {}
        }
        None
    }
}
