//! Text files in any common encoding.
