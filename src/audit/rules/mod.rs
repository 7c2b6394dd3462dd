//! The rules, one a file.

mod arguments_double_encoded;
mod arguments_python_literals;
mod boundary_merge;
mod crash_on_valid_input;
mod date_dependent;
mod double_bos;
mod empty_mask;
mod field_dropped;
mod generation_prompt_ignored;
mod history_rewrite;
mod mask_covers_prompt;
mod mask_offset_wrong;
mod not_portable;
mod prompt_mismatch;
mod stop_token_not_eos;
mod stop_token_untrained;
mod toggle_ignored;
mod tokenizer_skew;

use super::rule::Rule;

/// Every rule, in the order of reports.
pub(crate) const RULES: [&Rule; 18] = [
    &history_rewrite::RULE,
    &prompt_mismatch::RULE,
    &boundary_merge::RULE,
    &generation_prompt_ignored::RULE,
    &toggle_ignored::RULE,
    &empty_mask::RULE,
    &mask_covers_prompt::RULE,
    &mask_offset_wrong::RULE,
    &stop_token_untrained::RULE,
    &stop_token_not_eos::RULE,
    &field_dropped::RULE,
    &arguments_double_encoded::RULE,
    &arguments_python_literals::RULE,
    &crash_on_valid_input::RULE,
    &double_bos::RULE,
    &tokenizer_skew::RULE,
    &not_portable::RULE,
    &date_dependent::RULE,
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_the_rules() {
        const HEADING: &str = "## Rules";
        let section = |Rule { name, finds, matters, example, fix, .. }: &Rule| {
            format!("\n### `{name}`\n\n{finds} {matters}\n\n```jinja\n{example}\n```\n\n**Fix.** {fix}\n")
        };
        let (before, _) = include_str!("../../../docs/audit.md").split_once(HEADING).unwrap();
        let note =
            "<!-- Generated from src/audit/rules/. Run the tests with UPDATE_GENERATED=1 to rewrite it. -->";
        let rules = RULES.map(section).concat();
        crate::files::assert_generated("docs/audit.md", &format!("{before}{HEADING}\n\n{note}\n{rules}"));
    }
}
