//! One HTML page that has no script and makes no request. Text only enters it through `Escaped`.

mod change;
mod record;
mod review;

use std::fmt::{self, Write};
use std::io;

use super::view::{self, Escaped};
use super::{Renderer, Streams, Style};
use crate::model::{Change, Entry, Finding, Item, Report, SignatureCheck, Status, Totals};
use crate::util::time::{self, Time};

/// A table is split into groups of this many rows. All but the first are folded, which keeps a long page quick.
const ROWS_PER_GROUP: usize = 250;
const MAX_PER_CODE: usize = 250;

struct Page {
    style: Style,
    title: String,
    is_record: bool,
    /// Rejected targets come first.
    rejected: String,
    verified: String,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Page { style, title: String::new(), is_record: false, rejected: String::new(), verified: String::new() })
}

impl Renderer for Page {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        self.title = view::headline(&item.report);
        self.is_record = item.report.is_of_downloads();
        let out = if item.report.ok() { &mut self.verified } else { &mut self.rejected };
        article(out, item, self.style).map_err(io::Error::other)
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()> {
        let title = if self.style.many { view::totals(totals) } else { std::mem::take(&mut self.title) };
        let (title, out) = (Escaped(&title), &mut *streams.out);
        writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">")?;
        writeln!(
            out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        )?;
        writeln!(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
        let (sheet, more) = (include_str!("page.css"), if self.is_record { include_str!("record.css") } else { "" });
        writeln!(out, "<title>{title}</title>\n<style>\n{sheet}{more}</style>\n</head>\n<body>")?;
        if self.style.many {
            writeln!(out, "<header class=\"{}\"><h1>{title}</h1></header>", verdict_class(totals.ok()))?;
        }
        write!(out, "{}{}", self.rejected, self.verified)?;
        let version = env!("CARGO_PKG_VERSION");
        writeln!(
            out,
            "<footer>Made by evidence-bundle {version}. This page is a summary, and proves nothing itself: \
             verify the evidence to rely on it.</footer>\n</body>\n</html>"
        )
    }
}

fn verdict_class(ok: bool) -> &'static str {
    if ok { "good" } else { "bad" }
}

fn status_class(status: Status) -> &'static str {
    match status {
        Status::Complete | Status::Pass => "good",
        Status::Partial | Status::Warn => "warn",
        Status::Blocked | Status::Failed | Status::Fail => "bad",
    }
}

fn article(out: &mut String, item: &Item, style: Style) -> fmt::Result {
    let report = &item.report;
    let title = report.headline.as_deref().unwrap_or(view::verdict(report));
    write!(out, "<article>\n<header class=\"{}\"><h1>{}</h1><p>", verdict_class(report.ok()), Escaped(title))?;
    if style.many {
        write!(out, "<code>{}</code>: ", Escaped(&item.target))?;
    }
    if report.headline.is_none() {
        write!(out, "{}: ", Escaped(&view::subject(report)))?;
    }
    writeln!(out, "{}</p></header>", view::finding_counts(report))?;
    if report.is_of_downloads() {
        record::write(out, report)?;
        return writeln!(out, "</article>");
    }
    findings(out, report, true)?;
    change::marks(out, report, true)?;
    change::coverage(out, report)?;
    review::overview(out, &report.review.overview)?;
    review::gates(out, &report.review)?;
    findings(out, report, false)?;
    change::marks(out, report, false)?;
    review::changes(out, &report.review)?;
    checks(out, report)?;
    facts(out, report)?;
    review::shipped(out, &report.review)?;
    timeline(out, report, style.now)?;
    own_tables(out, report)?;
    let entries = report.entries_by_urgency();
    let is_compared = entries.iter().any(|entry| entry.change.is_some());
    let last_column = if is_compared { "against the baseline" } else { "" };
    let rows = entries.into_iter().map(entry_row).collect();
    table(out, "Entries", &["entry", "kind", "status", "counts", last_column], rows)?;
    writeln!(out, "</article>")
}

fn checks(out: &mut String, report: &Report) -> fmt::Result {
    writeln!(out, "<div class=\"pair\">")?;
    list(out, "Not checked", report.checks().not_checked())?;
    if report.ok() {
        list(out, "Checked", report.checks().checked())?;
    }
    writeln!(out, "</div>")
}

fn own_tables(out: &mut String, report: &Report) -> fmt::Result {
    for shown in view::tables(report) {
        let cells = |row: &Vec<String>| row.iter().map(|cell| format!("<td>{}</td>", Escaped(cell))).collect();
        table(out, shown.title, shown.header, shown.rows.iter().map(cells).collect())?;
    }
    Ok(())
}

fn list(out: &mut String, title: &str, items: Vec<&str>) -> fmt::Result {
    if items.is_empty() {
        return Ok(());
    }
    write!(out, "<section><h2>{title}</h2><ul>")?;
    for item in items {
        write!(out, "<li>{}</li>", Escaped(item))?;
    }
    writeln!(out, "</ul></section>")
}

/// The rows are markup, so the caller must have escaped their text.
fn table(out: &mut String, title: &str, header: &[&str], rows: Vec<String>) -> fmt::Result {
    table_folded_after(ROWS_PER_GROUP, out, title, header, rows)
}

fn table_folded_after(open: usize, out: &mut String, title: &str, header: &[&str], rows: Vec<String>) -> fmt::Result {
    let columns = header.len();
    let header: String = header.iter().map(|name| format!("<th scope=\"col\">{name}</th>")).collect();
    let (first, rest) = rows.split_at(open.min(rows.len()));
    let mut before = 0;
    for group in first.chunks(ROWS_PER_GROUP).chain(rest.chunks(ROWS_PER_GROUP)) {
        let is_folded = before > 0;
        if is_folded {
            writeln!(out, "<details><summary>{title}: {} to {}</summary>", before + 1, before + group.len())?;
        } else {
            writeln!(out, "<h2>{title}</h2>")?;
        }
        writeln!(out, "<table class=\"of-{columns}\"><thead><tr>{header}</tr></thead><tbody>")?;
        for row in group {
            writeln!(out, "<tr>{row}</tr>")?;
        }
        writeln!(out, "</tbody></table>{}", if is_folded { "</details>" } else { "" })?;
        before += group.len();
    }
    Ok(())
}

fn findings(out: &mut String, report: &Report, are_errors: bool) -> fmt::Result {
    let groups = view::group_by_code(report.findings().iter().filter(|finding| finding.is_error() == are_errors));
    // The first finding of every code comes first, so that it stays in sight however many another code has.
    let firsts = groups.iter().filter_map(|group| group.first());
    let others = groups.iter().flat_map(|group| group.iter().take(MAX_PER_CODE).skip(1));
    let rows: Vec<_> = firsts.chain(others).copied().map(finding_row).collect();
    let left_out = groups.iter().map(Vec::len).sum::<usize>() - rows.len();
    table(out, if are_errors { "Errors" } else { "Warnings" }, &["code", "place", "finding"], rows)?;
    if left_out > 0 {
        writeln!(out, "<p>And {left_out} more of these codes; <code>--json</code> has all.</p>")?;
    }
    Ok(())
}

fn finding_row(finding: &Finding) -> String {
    let class = if finding.is_error() { "bad" } else { "warn" };
    format!(
        "<td><b class=\"{class}\">{code}</b></td>\
         <td><code>{place}</code></td>\
         <td>{message}<small>{advice}</small></td>",
        code = finding.code.name(),
        place = Escaped(&finding.place.to_string()),
        message = with_code_spans(&finding.message),
        advice = with_code_spans(finding.advice()),
    )
}

/// Sets what a message quotes in backticks as code. If they do not pair up, a name holds one, and they all stay.
fn with_code_spans(message: &str) -> String {
    if message.matches('`').count() % 2 == 1 {
        return Escaped(message).to_string();
    }
    let mut markup = String::new();
    for (number, piece) in message.split('`').enumerate() {
        let (opening, closing) = if number % 2 == 1 { ("<code>", "</code>") } else { ("", "") };
        markup += &format!("{opening}{}{closing}", Escaped(piece));
    }
    markup
}

fn timeline(out: &mut String, report: &Report, now: Time) -> fmt::Result {
    let (start, end) = match (report.release.created, report.release.retain_until) {
        (Some(start), Some(end)) if start < end => (start, end),
        _ => return Ok(()),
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
    if report.replay_hash.is_none() && report.facts.is_empty() && report.signature == SignatureCheck::NotChecked {
        return Ok(());
    }
    write!(out, "<h2>Provenance</h2><dl><dt>signer</dt><dd>")?;
    match &report.signature {
        SignatureCheck::Verified { signers } => {
            for (number, signer) in signers.iter().enumerate() {
                let (before, what) =
                    (if number == 0 { "" } else { "<br>" }, if signer.is_key { "key" } else { "identity" });
                write!(
                    out,
                    "{before}<b class=\"good\">trusted {what}</b> <code>{}</code>",
                    Escaped(&signer.to_string())
                )?;
            }
        }
        SignatureCheck::Failed => write!(out, "<b class=\"bad\">refused</b>")?,
        SignatureCheck::NotChecked => {
            write!(out, "<b class=\"warn\">not checked</b>, so what follows is only claimed")?
        }
    }
    for (label, text) in &report.facts {
        write!(out, "</dd><dt>{label}</dt><dd>{}", Escaped(text))?;
    }
    if let Some(hash) = &report.replay_hash {
        write!(out, "</dd><dt>replay hash</dt><dd><code>{hash}</code>")?;
    }
    writeln!(out, "</dd></dl>")
}

fn entry_row(entry: &Entry) -> String {
    let (status, class) =
        entry.shown_as.map_or((entry.status.name(), status_class(entry.status)), |word| (word, "warn"));
    let change = match entry.change {
        Some(change @ (Change::Better(before) | Change::Worse(before))) => {
            format!("<b class=\"{class}\">{}</b>, was {before}", change.name())
        }
        change => change.map_or("", Change::name).to_owned(),
    };
    let path = if entry.path == entry.id { String::new() } else { format!("<small>{}</small>", Escaped(&entry.path)) };
    let codes = if entry.codes.is_empty() {
        String::new()
    } else {
        format!("<small>{}</small>", Escaped(&view::entry_codes(entry)))
    };
    let (id, kind) = (Escaped(&entry.id), Escaped(&entry.kind));
    format!(
        "<td>{id}{path}</td><td>{kind}</td><td><b class=\"{class}\">{status}</b>{codes}</td><td>{}</td><td>{change}</td>",
        view::counts(entry)
    )
}
