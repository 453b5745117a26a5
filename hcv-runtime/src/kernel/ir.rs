//! A function's body as constant data.
