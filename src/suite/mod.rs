//! Cases, the trials that they expand to, goldens and accepted differences.
