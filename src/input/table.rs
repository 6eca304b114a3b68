//! Delimited tables as people save them.
