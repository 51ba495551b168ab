//! Cases worked by hand from each manager's documentation.
