//! Turns a data set into labelled training rows.
