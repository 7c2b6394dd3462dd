//! JUnit XML, which most CI systems show as test results.

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::words::grouped;
use super::{Digest, Entry, Outcome, visible};

pub(crate) fn xml(digest: &Digest) -> Result<String, SerializeError> {
    let mut report = Report::new(visible::line(&digest.title));
    for (row, entries) in grouped(digest.entries.iter().map(|entry| (&entry.row, entry))) {
        let mut suite = TestSuite::new(visible::line(row));
        suite.add_test_cases(entries.into_iter().map(test_case));
        report.add_test_suite(suite);
    }
    report.to_string()
}

fn test_case(entry: &Entry) -> TestCase {
    let mut status = match entry.outcome {
        Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Skipped | Outcome::Accepted => TestCaseStatus::skipped(),
        Outcome::Warning | Outcome::Info | Outcome::Passed => TestCaseStatus::success(),
    };
    let message = visible::line(&entry.message);
    status.set_type(entry.kind.as_str()).set_message(message.as_str());
    if entry.outcome == Outcome::Error {
        let place = entry.place.as_ref().map(|place| format!("{}\n", visible::line(&place.to_string())));
        status.set_description(place.unwrap_or_default() + &entry.details());
    }
    let mut case = TestCase::new(visible::line(&entry.name), status);
    case.set_classname(visible::line(&format!("{}.{}", entry.row, entry.column)));
    if matches!(entry.outcome, Outcome::Warning | Outcome::Info) {
        case.set_system_out(format!("{}: {message}", entry.kind));
    }
    case
}
