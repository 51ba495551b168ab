//! A user's table of instance types: CSV with the columns `name`, `cores`, `memory` and `price`.

use std::path::Path;

use csv::StringRecord;
use stagesim_model::{InstanceType, Prices, Problem, limits, units};

use crate::diagnostics::{Diagnostics, Severity};
use crate::file::TextFile;
use crate::limits::SETTINGS_BYTES;

const COLUMNS: [&str; 4] = ["name", "cores", "memory", "price"];
const MOST_TYPES: usize = 2_000;
const NAME_BYTES: usize = 100;
const EXAMPLE: &str = "start with the line `name,cores,memory,price`, then write lines such as `large,8,32g,0.40`";

/// Columns may come in any order, and others are passed over.
pub fn read_instance_types(path: &Path) -> Result<Vec<InstanceType>, Diagnostics> {
    parse(&TextFile::read(path, SETTINGS_BYTES)?)
}

fn parse(file: &TextFile) -> Result<Vec<InstanceType>, Diagnostics> {
    let refusal = |cause: String, fix: &str| Problem::new(cause, fix).about(&file.name);
    let mut reader = csv::ReaderBuilder::new();
    let mut reader = reader.flexible(true).trim(csv::Trim::All).comment(Some(b'#')).from_reader(file.text.as_bytes());
    let header = reader.headers().cloned().unwrap_or_default();
    let mut places = [0; COLUMNS.len()];
    for (place, column) in places.iter_mut().zip(COLUMNS) {
        let found = header.iter().position(|title| title.eq_ignore_ascii_case(column));
        *place = found.ok_or_else(|| refusal(format!("it has no column `{column}`"), EXAMPLE))?;
    }
    let (mut types, mut faults) = (Vec::<InstanceType>::new(), Diagnostics::default());
    // Text in memory, with rows of any length, cannot fail to be read.
    let rows = reader.records().flatten().filter(|row| row.iter().any(|cell| !cell.is_empty()));
    for (count, row) in rows.enumerate() {
        if count == MOST_TYPES {
            return Err(refusal(
                format!("it is past the limit of {MOST_TYPES} types"),
                "list those that you would use",
            )
            .into());
        }
        match instance_type(&row, places, header.len(), &types) {
            Ok(kind) => types.push(kind),
            Err(problem) => {
                let rest = &file.text[row.position().map_or(0, |at| at.byte() as usize)..];
                let start = file.text.len() - rest.trim_start().len();
                faults.push(Severity::Error, problem, Some(file.place(start..file.text.len(), &[])));
            }
        }
    }
    match (faults.has_errors(), types.is_empty()) {
        (true, _) => Err(faults),
        (false, true) => Err(refusal("it lists no instance type".into(), EXAMPLE).into()),
        (false, false) => Ok(types),
    }
}

fn instance_type(
    row: &StringRecord,
    places: [usize; 4],
    columns: usize,
    earlier: &[InstanceType],
) -> Result<InstanceType, Problem> {
    if row.len() != columns {
        let cause = format!("the header has {columns} cells, and this line {}", row.len());
        return Err(Problem::new(cause, "give each column one value, with a point before decimals"));
    }
    let [name, cores, memory, price] = places.map(|place| &row[place]);
    // A name goes into settings to paste.
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if !(1..=NAME_BYTES).contains(&name.len()) || !name.bytes().all(is_plain) {
        let fix = format!("use up to {NAME_BYTES} letters, digits, `.`, `_` and `-`");
        return Err(Problem::new(format!("`{name}` cannot name an instance type"), fix));
    }
    if earlier.iter().any(|kind| kind.name == name) {
        return Err(Problem::new(format!("`{name}` is listed twice"), "remove or rename one"));
    }
    let in_gb = if memory.ends_with(|c: char| c.is_ascii_digit()) { "g" } else { "" };
    Ok(InstanceType {
        name: name.into(),
        cores: units::whole(cores, 1, limits::CORES).map_err(|problem| problem.about("cores"))?,
        memory: units::bytes(&format!("{memory}{in_gb}")).map_err(|problem| problem.about("memory"))?,
        price: units::number_in(price, 0.0, Prices::MOST).map_err(|problem| problem.about("price"))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<InstanceType>, String> {
        parse(&TextFile::decode("types.csv", text.into(), SETTINGS_BYTES).unwrap()).map_err(|faults| faults.to_string())
    }

    #[test]
    fn a_spreadsheet_s_export_is_read_as_it_is() {
        let types =
            read("\u{feff}Price,Name,Note,Cores,Memory\r\n0.4, m.large ,\"a, b\",8,32\r\n\r\n,,,,\r\n \r\n1,big,,16,1.5 TiB\r\n")
                .unwrap();
        assert_eq!(types[0], InstanceType { name: "m.large".into(), cores: 8, memory: 32 << 30, price: 0.4 });
        assert_eq!(types[1].memory, 1536 << 30);
    }

    #[test]
    fn every_bad_line_is_told_with_its_place() {
        let told = read("name,cores,memory,price\na,8,32,0,40\nb,8,32,$1\nc,8,32,1\nc,4,16,1\n").unwrap_err();
        for part in ["types.csv:2", "this line 5", "types.csv:3", "`price`", "types.csv:5", "listed twice"] {
            assert!(told.contains(part), "{told}");
        }
        assert!(read("name;cores;memory;price\n").unwrap_err().contains("no column `name`"));
    }
}
