//! Tables, figures, timelines and provenance.
