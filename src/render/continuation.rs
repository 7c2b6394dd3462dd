//! `continue_final_message`: the text stops where the last message does.
