//! The generated parts of the manual are current.

use std::fs;
use std::path::Path;

use stagesim_model::Key;

#[test]
fn the_page_of_keys_has_the_key_table() {
    // `STAGESIM_UPDATE_DOCS=1` writes the tables anew, each in the place of the one with its header.
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/spark-keys.md");
    for table in [Key::modelled_table(), Key::sharing_table(), Key::former_names_table(), Key::not_modelled_table()] {
        let page = fs::read_to_string(&path).unwrap();
        let start = page.find(table.split_inclusive('\n').next().unwrap()).unwrap();
        let end = page[start..].find("\n\n").map_or(page.len(), |length| start + length + 1);
        if std::env::var_os("STAGESIM_UPDATE_DOCS").is_some() {
            fs::write(&path, [&page[..start], &table, &page[end..]].concat()).unwrap();
        } else {
            assert_eq!(&page[start..end], table, "run STAGESIM_UPDATE_DOCS=1 cargo test --test reference");
        }
    }
}
