//! A summary in Markdown on the standard error, beside another output. One run then gives a CI job both.

use std::io;

use super::{Renderer, Streams, Style, markdown};
use crate::model::{Item, Plan, Totals};

struct WithSummary {
    main: Box<dyn Renderer>,
    summary: Box<dyn Renderer>,
}

pub fn with_job_summary(main: Box<dyn Renderer>, style: Style) -> Box<dyn Renderer> {
    Box::new(WithSummary { main, summary: markdown::start_job_summary(style) })
}

impl WithSummary {
    fn both(
        &mut self,
        streams: &mut Streams<'_>,
        step: impl Fn(&mut dyn Renderer, &mut Streams<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        step(&mut *self.main, streams)?;
        step(&mut *self.summary, &mut Streams { out: streams.err, err: &mut io::sink() })
    }
}

impl Renderer for WithSummary {
    fn open(&mut self, streams: &mut Streams<'_>, plan: &Plan) -> io::Result<()> {
        self.both(streams, |renderer, streams| renderer.open(streams, plan))
    }

    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        self.both(streams, |renderer, streams| renderer.item(streams, item))
    }

    fn run_findings(&mut self, streams: &mut Streams<'_>, run: &Item) -> io::Result<()> {
        self.both(streams, |renderer, streams| renderer.run_findings(streams, run))
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()> {
        self.both(streams, |renderer, streams| renderer.close(streams, totals))
    }
}
