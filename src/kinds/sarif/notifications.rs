//! What a scanner says about its own run.

use super::rules::{NOTIFICATIONS, Rules};
use crate::json::Node;
use crate::kinds::Invalid;
use crate::kinds::findings::Collector;
use crate::kinds::findings::advisories::objects_if_any;

/// 3.20.21: a notification of the level `error` means that the run failed. A warning means that the results may not be
/// complete (3.58.6).
pub fn read(run: Node<'_>, scan: &mut Collector) -> Result<(), Invalid> {
    let descriptors = Rules::of(run, NOTIFICATIONS)?;
    for (invocation, number) in objects_if_any(run.get("invocations"))?.zip(0..) {
        let flag = invocation.get("executionSuccessful");
        scan.scan.is_finished &= !flag.exists() || flag.bool() == Some(true);
        for (key, is_about_settings) in
            [("toolExecutionNotifications", false), ("toolConfigurationNotifications", true)]
        {
            for notification in objects_if_any(invocation.get(key))? {
                // A setting on some line of a file, such as a needless directive to ESLint, shows that the file was read.
                let has_line =
                    || notification.get("locations").item(0).at("physicalLocation.region.startLine").is_set();
                match descriptors.level_of_notification(notification, number)? {
                    "error" => scan.scan.is_finished = false,
                    "warning" if !(is_about_settings && has_line()) => scan.left_unread(|| notification.place()),
                    _ => {}
                }
            }
        }
    }
    Ok(())
}
