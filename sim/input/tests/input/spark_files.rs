//! Properties files, allocation files and `--conf`.

use std::path::Path;

use insta::assert_snapshot;
use stagesim_input::{Diagnostics, Scenario, Settings};
use stagesim_model::{Change, PolicyInfo, Pool};
use tempfile::TempDir;

use crate::{HEAD, ONE_JOB, policies};

pub(crate) const POOLS: &str = r#"<?xml version="1.0"?>
<!-- two pools -->
<allocations>
  <pool name="etl">
    <parent>bätch</parent>
    <maxShare>0.5</maxShare>
  </pool>
  <pool name="bätch">
    <schedulingMode> fair </schedulingMode>
    <weight>3</weight>
    <minShare>2</minShare>
  </pool>
</allocations>
"#;

pub(crate) const PROPERTIES: &str = "# defaults\r
spark.scheduler.mode   fair\r
spark.locality.wait=wrong\r
spark.locality.wait : 2 s\r
spark.executor.instances = \\\r
   12\r
spark.hadoop.key hunter2\r
spark.speculaton true\r
cores 3\r
spark.scheduler.allocation.file pools.xml\r
";

pub(crate) type Reader = fn(&Path, &[PolicyInfo]) -> Result<Settings, Diagnostics>;

fn folder_with(text: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pools.xml"), POOLS).unwrap();
    std::fs::write(folder.path().join("file"), text).unwrap();
    folder
}

/// The changes and then the messages, a line each.
fn outcome(read: Reader, text: impl AsRef<[u8]>) -> String {
    let folder = folder_with(text);
    let (changes, found) = match read(&folder.path().join("file"), &policies()) {
        Ok(Settings { changes, warnings }) => (changes, warnings),
        Err(errors) => (vec![Change::Conf { key: "refused".into(), value: "yes".into() }], errors),
    };
    let changes = changes.iter().flat_map(|change| match change {
        Change::Pools { pools, .. } => pools.iter().map(pool_line).collect(),
        _ => vec![format!("{} = {}", change.key(), change.value())],
    });
    let prefix = folder.path().join("").display().to_string();
    changes.chain(found.messages()).collect::<Vec<_>>().join("\n").replace(&prefix, "")
}

fn pool_line(Pool { name, parent, mode, weight, min_share, parameters }: &Pool) -> String {
    format!("pool {name}: {mode}, weight {weight}, min_share {min_share}, in {parent:?}, {parameters:?}")
}

#[test]
fn properties_are_read_as_spark_submit_reads_them() {
    assert_snapshot!(outcome(Settings::read_properties, PROPERTIES));
}

#[test]
fn bad_values_in_properties_come_at_once() {
    let text = "spark.locality.wait 1,500\nspark.scheduler.allocation.file hdfs://nn/p.xml\nspark.speculation yes";
    assert_snapshot!(outcome(Settings::read_properties, text));
}

#[test]
fn a_properties_file_without_keys_earns_a_warning() {
    assert!(outcome(Settings::read_properties, "# nothing").starts_with("`file` sets nothing"));
}

#[test]
fn utf16_gives_the_clean_result() {
    for (read, text) in [(Settings::read_properties as Reader, PROPERTIES), (Settings::read_pools, POOLS)] {
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(outcome(read, utf16), outcome(read, text));
    }
}

#[test]
fn odd_pools_get_what_spark_does_and_a_warning() {
    let text = r#"
<?xml version="1.0"?>
<allocations>
  <pool name="twice"><weight>9</weight><minShare>9</minShare></pool>
  <pool name="blank"><schedulingMode/><weight></weight><minShare>-4</minShare></pool>
  <pool name="odd"><schedulingMode>NONE</schedulingMode><weight>2.5</weight><minShare>1,500</minShare></pool>
  <pool name="twice"><weight>2</weight></pool>
  <pool name="slips" weight="4"><minshare>1</minshare><mode>FAIR</mode>
    <pool name="inner"><weight>1</weight><weight>2</weight></pool>
  </pool>
</allocations>"#;
    assert_snapshot!(outcome(Settings::read_pools, text));
}

#[test]
fn a_file_without_pools_makes_the_default_pool_fifo() {
    assert!(outcome(Settings::read_pools, "<allocations/>").starts_with("pool default: FIFO, weight 1"));
}

#[test]
fn a_pools_file_is_read_in_the_encoding_that_it_declares() {
    let text = |encoding: &str| format!("<?xml version='1.0' encoding='{encoding}'?><a><pool name='café'/></a>");
    let latin: Vec<u8> = text("ISO-8859-1").chars().map(|c| c as u8).collect();
    assert_eq!(outcome(Settings::read_pools, latin), outcome(Settings::read_pools, text("UTF-8")));
}

#[test]
fn properties_that_are_given_as_another_kind_of_file_keep_their_secrets() {
    let folder = folder_with("spark.hadoop.key hunter2");
    let as_pools = Settings::read_pools(&folder.path().join("file"), &policies()).unwrap_err();
    let as_scenarios = [r#"{"jobs": [], "spark.hadoop.key": "hunter2"}"#, "jobs = []\nfs.s3a.secret.key=hunter2"]
        .map(|text| crate::try_read(text).unwrap_err());
    for errors in as_scenarios.iter().chain([&as_pools]).map(Diagnostics::to_string) {
        assert!(errors.contains("*******") && !errors.contains("hunter2"), "{errors}");
    }
}

#[test]
fn faulty_pool_files_are_refused() {
    let texts = [
        "<a>\n<pool name='p'>\n</a>".into(),
        "<a><pool name='p'><weight>-1</weight>\n<max_share>2</max_share><parent>q</parent></pool></a>".into(),
        "<a>".repeat(100_000),
        String::new(),
        "<!DOCTYPE a [<!ENTITY b 'c'>]>\n<a><pool name='&b;'/></a>".into(),
    ];
    assert_snapshot!(texts.map(|text| outcome(Settings::read_pools, text)).join("\n\n"));
}

#[test]
fn a_scenario_finds_its_allocation_file_beside_itself() {
    let conf = "conf = { spark.scheduler.allocation.file = 'pools.xml' }\nvary = { pools = ['pools.xml'] }";
    let folder = folder_with(format!("{HEAD}{conf}{ONE_JOB}"));
    let scenario = Scenario::read(&folder.path().join("file"), &policies()).unwrap();
    let pools = scenario.checked(0, &[], &crate::policies()).unwrap().pools;
    assert_eq!(pools.len(), 2);
    assert_eq!(scenario.spec().question.grid, [[Change::Pools { label: "pools.xml".into(), pools }]]);
}

#[test]
fn a_flag_is_checked_and_its_slips_are_warnings() {
    let flag = |key, value| Settings::from_flag("--conf", key, value, &policies());
    assert_eq!(flag("spark.executor.cores", " 4").unwrap().changes, [Change::Cores(4)]);
    let slip = flag("spark.locality.wiat", "hunter2").unwrap();
    assert!(slip.changes.is_empty());
    assert_eq!(
        slip.warnings.messages(),
        ["unknown Spark key `spark.locality.wiat` is ignored; did you mean `spark.locality.wait`?"]
    );
    assert!(
        flag("spark.task.cpus", "0").unwrap_err().to_string().contains("`--conf spark.task.cpus`: `0` is too small")
    );
}

#[test]
fn a_file_of_pool_rules_may_end_its_lines_in_any_way() {
    for end in ["\n", "\r\n", "\r"] {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("rules.txt");
        std::fs::write(&path, ["# Dashboards", "bi:user=dash", "etl:group=nightly", ""].join(end)).unwrap();
        let read = Settings::read_pool_rules(&[path.to_str().unwrap()]).unwrap();
        let [Change::PoolRules { rules, .. }] = &read.changes[..] else { panic!("{:?}", read.changes) };
        assert_eq!(Vec::from_iter(rules.iter().map(ToString::to_string)), ["bi:user=dash", "etl:group=nightly"]);
    }
}
