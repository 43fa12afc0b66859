//! JSON Lines, with a line for each bundle. An opening and a closing line let a reader tell if a run was cut short.

use std::io::{self, Write};

use serde::Serialize;

use super::{Renderer, Streams, Style, json};
use crate::model::{Item, Plan, Totals};

struct Lines;

pub fn start(_: Style) -> Box<dyn Renderer> {
    Box::new(Lines)
}

#[derive(Serialize)]
struct Event<T> {
    event: &'static str,
    #[serde(flatten)]
    body: T,
}

fn line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

impl Renderer for Lines {
    fn open(&mut self, streams: &mut Streams<'_>, plan: &Plan) -> io::Result<()> {
        line(streams.out, &Event { event: "start", body: plan })
    }

    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        line(streams.out, &json::with_target(item))
    }

    fn run_findings(&mut self, _: &mut Streams<'_>, _: &Item) -> io::Result<()> {
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()> {
        line(streams.out, &Event { event: "end", body: json::totals(totals) })
    }
}
