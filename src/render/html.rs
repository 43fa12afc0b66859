//! One page that stands alone: no script, no request. Text only enters it through `Escaped`.

use std::fmt::{self, Write};
use std::io;

use super::view::{self, Escaped};
use super::{Renderer, Streams, Style};
use crate::model::{Change, Entry, Finding, Item, Report, SignatureCheck, Status, Totals};
use crate::util::time::{self, Time};

/// Rows after the first so many are folded, in groups of as many, which keeps a long page quick.
const OPEN_ROWS: usize = 250;
const EACH_CODE: usize = 250;

struct Page {
    style: Style,
    title: String,
    /// Rejected targets come first.
    rejected: String,
    verified: String,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Page { style, title: String::new(), rejected: String::new(), verified: String::new() })
}

impl Renderer for Page {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        self.title = view::headline(&item.report);
        article(if item.report.ok() { &mut self.verified } else { &mut self.rejected }, item, self.style)
            .map_err(io::Error::other)
    }

    fn close(&mut self, streams: &mut Streams<'_>, tally: &Totals) -> io::Result<()> {
        let title = if self.style.many { view::totals(tally) } else { std::mem::take(&mut self.title) };
        let (title, out) = (Escaped(&title), &mut *streams.out);
        writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">")?;
        writeln!(
            out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        )?;
        writeln!(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
        writeln!(out, "<title>{title}</title>\n<style>\n{}</style>\n</head>\n<body>", include_str!("html.css"))?;
        if self.style.many {
            writeln!(out, "<header class=\"{}\"><h1>{title}</h1></header>", tone(tally.ok()))?;
        }
        write!(out, "{}{}", self.rejected, self.verified)?;
        let version = env!("CARGO_PKG_VERSION");
        writeln!(
            out,
            "<footer>Made by evidence-bundle {version}. This page is a summary, and proves nothing itself: verify the evidence to rely on it.</footer>\n</body>\n</html>"
        )
    }
}

fn tone(ok: bool) -> &'static str {
    if ok { "good" } else { "bad" }
}

fn article(out: &mut String, item: &Item, style: Style) -> fmt::Result {
    let report = &item.report;
    let title = report.headline.as_deref().unwrap_or(view::verdict(report));
    write!(out, "<article>\n<header class=\"{}\"><h1>{}</h1><p>", tone(report.ok()), Escaped(title))?;
    if style.many {
        write!(out, "<code>{}</code>: ", Escaped(&item.target))?;
    }
    if report.headline.is_none() {
        write!(out, "{}: ", Escaped(&view::subject(report)))?;
    }
    writeln!(out, "{}</p></header>\n<div class=\"pair\">", view::tally(report))?;
    list(out, "Not checked", report.checks.not_checked())?;
    list(out, "Checked", if report.ok() { report.checks.checked() } else { Vec::new() })?;
    writeln!(out, "</div>")?;
    findings(out, report)?;
    timeline(out, report, style.now)?;
    facts(out, report)?;
    for shown in view::tables(report) {
        let cells = |row: &Vec<String>| row.iter().map(|cell| format!("<td>{}</td>", Escaped(cell))).collect();
        table(out, shown.title, shown.header, shown.rows.iter().map(cells).collect())?;
    }
    table(
        out,
        "Entries",
        &["entry", "kind", "status", "counts", "against the baseline"],
        report.entries_by_urgency().into_iter().map(entry).collect(),
    )?;
    writeln!(out, "</article>")
}

fn list(out: &mut String, title: &str, items: Vec<&str>) -> fmt::Result {
    let items: String = items.iter().map(|item| format!("<li>{}</li>", Escaped(item))).collect();
    if items.is_empty() { Ok(()) } else { writeln!(out, "<section><h2>{title}</h2><ul>{items}</ul></section>") }
}

/// `rows` are markup.
fn table(out: &mut String, title: &str, header: &[&str], rows: Vec<String>) -> fmt::Result {
    let header: String = header.iter().map(|name| format!("<th scope=\"col\">{name}</th>")).collect();
    for (group, first) in rows.chunks(OPEN_ROWS).zip((1..).step_by(OPEN_ROWS)) {
        match first {
            1 => writeln!(out, "<h2>{title}</h2>")?,
            _ => writeln!(out, "<details><summary>{title} {first} to {}</summary>", first + group.len() - 1)?,
        }
        writeln!(out, "<table><thead><tr>{header}</tr></thead><tbody>")?;
        group.iter().try_for_each(|row| writeln!(out, "<tr>{row}</tr>"))?;
        writeln!(out, "</tbody></table>{}", if first == 1 { "" } else { "</details>" })?;
    }
    Ok(())
}

fn findings(out: &mut String, report: &Report) -> fmt::Result {
    let row = |finding: &&Finding| {
        let (tone, place) = (if finding.is_error() { "bad" } else { "warn" }, finding.place.to_string());
        let (message, advice) = (Escaped(&finding.message), Escaped(finding.advice()));
        format!(
            "<td><b class=\"{tone}\">{}</b><small>{}</small></td><td><code>{}</code></td><td>{message}<small>{advice}</small></td>",
            finding.code.name(),
            finding.severity.name(),
            Escaped(&place)
        )
    };
    let groups = view::groups(&report.findings);
    // The first of every code stays in sight, however many another code has.
    let (firsts, others) = (
        groups.iter().filter_map(|group| group.first()),
        groups.iter().flat_map(|group| group.iter().take(EACH_CODE).skip(1)),
    );
    let rows: Vec<_> = firsts.chain(others).map(row).collect();
    let left_out = report.findings.len() - rows.len();
    table(out, "Findings", &["code", "place", "finding"], rows)?;
    if left_out == 0 {
        Ok(())
    } else {
        writeln!(out, "<p>And {left_out} more of these codes; <code>--json</code> has all.</p>")
    }
}

fn timeline(out: &mut String, report: &Report, now: Time) -> fmt::Result {
    let Some((start, end)) = report.release.created.zip(report.release.retain_until).filter(|(start, end)| start < end)
    else {
        return Ok(());
    };
    let percent =
        |moment: Time| ((moment - start).as_seconds_f64() / (end - start).as_seconds_f64() * 100.0).clamp(0.0, 100.0);
    let threshold = report
        .details
        .get("retention")
        .and_then(|section| section.pointer("/expiryAdvisory/reviewThresholdDays")?.as_i64());
    let review = threshold.and_then(chrono::TimeDelta::try_days).and_then(|span| end.checked_sub_signed(span));
    let left = if now < end { format!("{} days left", time::days_between(now, end)) } else { "expired".into() };
    write!(
        out,
        "<h2>Retention</h2><div class=\"track\" style=\"--review:{:.1}%;--now:{:.1}%\">",
        review.map_or(100.0, percent),
        percent(now)
    )?;
    write!(
        out,
        "<i></i><span>{}: {left}</span></div><div class=\"ends\"><span>generated {}</span>",
        now.date_naive(),
        start.date_naive()
    )?;
    let review = review.map(|day| format!("review from {}, ", day.date_naive())).unwrap_or_default();
    writeln!(out, "<span>{review}kept until {}</span></div>", end.date_naive())
}

fn facts(out: &mut String, report: &Report) -> fmt::Result {
    let Some(hash) = &report.replay_hash else { return Ok(()) };
    write!(out, "<h2>Provenance</h2><dl><dt>signer</dt><dd>")?;
    match &report.signature {
        SignatureCheck::Verified { key_id } => {
            write!(out, "<b class=\"good\">trusted key</b> <code>{}</code>", Escaped(key_id))?
        }
        SignatureCheck::Failed => write!(out, "<b class=\"bad\">refused</b>")?,
        SignatureCheck::NotChecked => {
            write!(out, "<b class=\"warn\">not checked</b>, so what follows is only claimed")?
        }
    }
    report.facts.iter().try_for_each(|(label, text)| write!(out, "</dd><dt>{label}</dt><dd>{}", Escaped(text)))?;
    writeln!(out, "</dd><dt>replay hash</dt><dd><code>{hash}</code></dd></dl>")
}

fn entry(entry: &Entry) -> String {
    let tone =
        |status: Status| ["bad", "bad", "warn", "good"].get(usize::from(status.rank())).copied().unwrap_or_default();
    let change = match entry.change {
        Some(change @ (Change::Better(before) | Change::Worse(before))) => {
            format!("<b class=\"{}\">{}</b>, was {before}", tone(entry.status), change.name())
        }
        change => change.map_or("", Change::name).to_owned(),
    };
    let path = if entry.path == entry.id { String::new() } else { format!("<small>{}</small>", Escaped(&entry.path)) };
    let codes = if entry.codes.is_empty() {
        String::new()
    } else {
        format!("<small>{}</small>", Escaped(&view::entry_codes(entry)))
    };
    let (id, kind, status) = (Escaped(&entry.id), Escaped(&entry.kind), entry.status);
    format!(
        "<td>{id}{path}</td><td>{kind}</td><td><b class=\"{}\">{status}</b>{codes}</td><td>{}</td><td>{change}</td>",
        tone(status),
        view::counts(entry)
    )
}
