//! Every form in which people have a log gives the plain file's model.

use std::fs;

use serde_json::{Value, json};
use stagesim_eventlog::{Log, Progress, sniff, sniff_path};
use stagesim_model::{Key, Problem};

use crate::packing::{CODECS, gzip, lz4, snappy, tar, zip, zstd};
use crate::writer::{Writer, queued, result, two_jobs};
use crate::{model, read, try_read, warnings};

type Files<'a> = [(&'a str, Vec<u8>)];

#[track_caller]
fn assert_plain(log: &Log) {
    assert_eq!(log.spec.model, read(two_jobs().text()).spec.model);
}

fn read_folder(files: &Files) -> Result<Log, Problem> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    assert!(sniff_path(folder.path()));
    stagesim_eventlog::read(folder.path(), &mut |_| Ok(()))
}

/// The log's lines in so many runs.
fn parts(count: usize) -> Vec<Vec<u8>> {
    let lines = two_jobs().lines;
    let part = |number| lines[number * lines.len() / count..(number + 1) * lines.len() / count].join("\n") + "\n";
    (0..count).map(|number| part(number).into_bytes()).collect()
}

#[test]
fn every_codec_is_told_by_its_content() {
    for (name, pack) in CODECS {
        // The small blocks do not compress, and are stored.
        for block in [20, 1000, 32_768] {
            let packed = pack(two_jobs().text().as_bytes(), block);
            assert!(sniff(&packed), "{name}");
            let log = read(packed);
            assert_plain(&log);
            assert_eq!(warnings(&log), [""; 0], "{name}");
        }
    }
}

#[test]
fn streams_can_be_joined_and_packed_again() {
    for (_, pack) in CODECS {
        let joined: Vec<u8> = parts(2).iter().flat_map(|part| pack(part, 1000)).collect();
        assert_plain(&read(gzip(&joined, 500)));
    }
}

#[test]
fn a_codec_that_stops_within_a_block_gives_the_blocks_before_it() {
    for (name, pack) in CODECS {
        let packed = pack(two_jobs().text().as_bytes(), 700);
        let log = read(&packed[..packed.len() * 9 / 10]);
        assert_eq!(crate::recording(&log).figures().jobs, 1, "{name}");
        assert!(warnings(&log).contains(&"the compressed data of 1 file is cut short or corrupt"), "{name}");
    }
}

#[test]
fn a_wrong_lz4_checksum_ends_the_file() {
    let mut packed = lz4(two_jobs().text().as_bytes(), 32_768);
    packed[17] ^= 1;
    assert!(try_read(packed).unwrap_err().cause.contains("corrupt"));
}

#[test]
fn text_as_editors_and_tools_save_it_is_read() {
    let text = two_jobs().text();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let keys_sorted =
        text.lines().map(|line| format!("{}\n", json!({"A": 1}).to_string().replace('}', ",") + &line[1..]));
    let forms: [Vec<u8>; 8] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        format!("\n{}", text.replace('\n', "\n  \n\n")).into(),
        text.trim_end().into(),
        text.replace("\":", "\": ").into(),
        keys_sorted.collect::<String>().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for form in forms {
        assert!(sniff(&form));
        let log = read(form);
        assert_plain(&log);
        assert_eq!(warnings(&log), [""; 0]);
    }
}

#[test]
fn scenarios_are_not_taken_for_logs() {
    for text in ["version = 1\n[[jobs]]\nname = \"Event\"", r#"{"version": 1, "jobs": [{"name": "Event"}]}"#, ""] {
        assert!(!sniff(text.as_bytes()), "{text}");
    }
}

#[test]
fn a_rolling_log_is_read_in_the_order_of_its_numbers_from_a_folder_or_an_archive() {
    let names: Vec<String> = (1..=11).map(|number| format!("eventlog_v2_app-1/events_{number}_app-1.zstd")).collect();
    let mut files: Vec<_> = names.iter().zip(parts(11)).map(|(name, part)| (name.as_str(), zstd(&part, 900))).collect();
    files.extend([
        ("eventlog_v2_app-1/appstatus_app-1.inprogress", Vec::new()),
        ("eventlog_v2_app-1/.events_1_app-1.zstd.crc", b"crc".to_vec()),
        ("__MACOSX/eventlog_v2_app-1/events_1_app-1.zstd", b"fork".to_vec()),
        ("cluster.json", br#"{"workers": 2}"#.to_vec()),
    ]);
    for log in [read_folder(&files).unwrap(), read(zip(&files)), read_folder(&[("download.zip", zip(&files))]).unwrap()]
    {
        assert_plain(&log);
        assert_eq!(warnings(&log), [""; 0]);
    }
}

#[test]
fn a_gap_in_a_rolling_log_is_counted() {
    let parts = parts(2);
    let log = read_folder(&[("events_1_app-1", parts[0].clone()), ("events_4_app-1", parts[1].clone())]).unwrap();
    assert_eq!(warnings(&log), ["the log lacks 2 parts"]);
}

#[test]
fn a_compacted_part_replaces_those_before_it() {
    let parts = parts(2);
    let files = [
        ("events_1_app-1.snappy.compact", b"stale\n".to_vec()),
        ("events_2_app-1.snappy", b"stale\n".to_vec()),
        ("events_2_app-1.snappy.compact", snappy(&parts[0], 900)),
        ("events_3_app-1.snappy", snappy(&parts[1], 900)),
    ];
    let log = read_folder(&files).unwrap();
    assert_plain(&log);
    assert_eq!(warnings(&log), ["the log was compacted, which removes finished jobs"]);
}

#[test]
fn a_databricks_folder_ends_with_its_plain_file() {
    let parts = parts(3);
    let part = |number: usize, context: i64| {
        let opening = json!({"Event": "DBCEventLoggingListenerMetadata", "Spark Version": "4.0.0", "Rollover Number": number, "SparkContext Id": context});
        [format!("{opening}\n").as_bytes(), &parts[number]].concat()
    };
    let files = |last_context| {
        [
            ("eventlog", part(2, last_context)),
            ("eventlog-2025-03-01--09-00.gz", gzip(&part(0, -7), 900)),
            ("eventlog-2025-03-01--10-00.gz", gzip(&part(1, -7), 900)),
        ]
    };
    let log = read_folder(&files(-7)).unwrap();
    assert_plain(&log);
    assert_eq!(warnings(&log), [""; 0]);
    assert_eq!(read_folder(&files(8)).unwrap_err().cause, "it holds the events of several applications: -7, 8");
}

#[test]
fn several_applications_are_listed() {
    let text = two_jobs().text().into_bytes();
    let files = [("app-2.lz4", lz4(&text, 900)), ("eventlog_v2_app-1/events_1_app-1", text), ("notes", b"hi".to_vec())];
    for problem in [read_folder(&files).unwrap_err(), try_read(zip(&files)).unwrap_err()] {
        assert_eq!(problem.cause, "it holds the logs of 2 applications: app-2.lz4, eventlog_v2_app-1");
    }
    assert_eq!(read_folder(&files[2..]).unwrap_err().cause, "there is no Spark event log in it");
}

#[test]
fn progress_ends_at_the_size_on_disk() {
    let packed = zstd(two_jobs().text().as_bytes(), 900);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &packed).unwrap();
    let mut last = None;
    stagesim_eventlog::read(file.path(), &mut |progress| {
        last = Some(progress);
        Ok(())
    })
    .unwrap();
    assert_eq!(last, Some(Progress { done: packed.len() as u64, total: Some(packed.len() as u64) }));
}

fn one_job(version: &str, properties: Value) -> Log {
    let mut log = Writer::new(version, properties).with(1, 1);
    log.job(&[result(0, queued(0, &[0], 1, |_, _| 10))]);
    read(log.text())
}

#[test]
fn absent_settings_take_the_defaults_of_the_logs_version() {
    for (version, legacy_locality, fifo_default_pool) in [
        ("1.5.0-SNAPSHOT", true, true),
        ("3.0.1-amzn-0", true, true),
        ("3.1.1.119", false, true),
        ("3.3.1", false, true),
        ("3.3.2", false, false),
        ("4.0.0-preview2", false, false),
    ] {
        let model = model(&one_job(version, json!({})), "");
        assert_eq!(model.conf.flag(Key::LegacyLocalityReset), legacy_locality, "{version}");
        assert_eq!(!model.pools.is_empty(), fifo_default_pool, "{version}");
    }
}

#[test]
fn settings_are_read_as_spark_reads_them() {
    let properties = json!({"spark.master": "local[2, 3]", "spark.locality.wait": "0", "spark.scheduler.mode": "fair",
        "spark.blacklist.enabled": "TRUE", "spark.task.cpus": "*********(redacted)"});
    let log = one_job("2.4.8", properties);
    let model = model(&log, "");
    let conf = &model.conf;
    assert_eq!((model.task_max_failures(), conf.time(Key::LocalityWaitRack), conf.mode()), (3, 0, "FAIR"));
    assert!(conf.flag(Key::ExclusionInStage));
    assert_eq!(warnings(&log), ["the log's value of `spark.task.cpus` cannot be used, so it has its default"]);
}

#[test]
fn no_property_but_the_scheduling_keys_is_kept() {
    let secret = "ada@example.org";
    let mut log = Writer::new(
        "4.0.0",
        json!({"spark.databricks.user": secret, "spark.master": secret, "spark.scheduler.allocation.file": secret}),
    )
    .with(1, 1);
    let properties = json!({"spark.job.description": secret, "team": secret, "spark.sql.execution.id": secret, "spark.scheduler.pool": "etl"});
    log.job_with(properties, &[result(0, queued(0, &[0], 1, |_, _| 10))]);
    let everything = format!("{:?}", read(log.text()));
    assert!(everything.contains("etl") && !everything.contains(secret));
}

#[test]
fn a_tar_archive_is_read_as_a_zip_one_is() {
    let names: Vec<String> = (1..=3).map(|number| format!("logs/eventlog_v2_app-1/events_{number}_app-1")).collect();
    let mut files: Vec<_> = names.iter().map(String::as_str).zip(parts(3)).rev().collect();
    files.push(("logs/notes.txt", b"from the history server".to_vec()));
    let archive = tar(&files);
    for packed in [gzip(&archive, 900), zstd(&archive, 900), archive.clone()] {
        assert!(stagesim_eventlog::sniff(&packed));
        assert_plain(&read(packed));
    }
    assert!(try_read(tar(&files[3..])).unwrap_err().cause.contains("no Spark event log"));
    assert!(try_read(&archive[..700]).is_err());
}
