//! Sizes past which a log is refused. Those on jobs, tasks and executors are the model's.

use stagesim_model::Problem;

/// Bytes of one line, and of any stretch of text without an event.
pub(crate) const LINE_BYTES: u64 = 256 << 20;
/// Lines in a row without an event.
pub(crate) const BARREN_LINES: u64 = 1_000_000;
/// Bytes of text in one log, after unpacking.
const UNPACKED_BYTES: u64 = 256 << 30;
/// Bytes of text for each stored byte, once there are more than [`UNPACKED_FREELY`].
const UNPACKING_RATIO: u64 = 1000;
const UNPACKED_FREELY: u64 = 4 << 30;
/// Bytes of one lz4 or snappy block. Spark writes 32 KiB unless told otherwise, and its lz4 library at most this.
pub(crate) const BLOCK_BYTES: usize = 32 << 20;
/// Bytes of a zip archive that is piped in or packed in something else, and so has to be copied to a temporary file.
pub(crate) const ZIP_STREAM_BYTES: u64 = 1 << 30;
/// Bytes of a tar archive, which is always copied so.
pub(crate) const TAR_BYTES: u64 = 8 << 30;
/// SQL executions, and statements sent to a server. Many of them run no job.
pub(crate) const QUERIES: u32 = 5_000_000;
/// Layers of compression and archiving around one file.
pub(crate) const LAYERS: u32 = 4;
/// Levels of folders that are searched for a log.
pub(crate) const FOLDER_DEPTH: u32 = 4;

pub(crate) fn line_too_long(line: u64) -> Problem {
    Problem::new(
        format!("line {line} is past the limit on line length, {} MiB", LINE_BYTES >> 20),
        "remove that line; Spark's spark.sql.maxPlanStringLength keeps SQL plans short",
    )
}

pub(crate) fn too_barren(line: u64) -> Problem {
    Problem::new(
        format!(
            "by line {line}, the text without an event is past the limit of {BARREN_LINES} lines or {} MiB in a row",
            LINE_BYTES >> 20
        ),
        "give a Spark event log",
    )
}

/// Refuses so many bytes of text, out of so many as they are stored.
pub(crate) fn check_size(unpacked: u64, stored: u64) -> Result<(), Problem> {
    let limit = if unpacked > UNPACKED_BYTES {
        format!("{} GiB", UNPACKED_BYTES >> 30)
    } else if unpacked > UNPACKED_FREELY.max(stored.saturating_mul(UNPACKING_RATIO)) {
        format!("{} GiB or {UNPACKING_RATIO} times its packed size", UNPACKED_FREELY >> 30)
    } else {
        return Ok(());
    };
    Err(Problem::new(format!("the log is past the limit on unpacked size, {limit}"), SHORTEN))
}

pub(crate) fn archive_too_large(kind: &str, most: u64) -> Problem {
    let cause = format!("the {kind} archive is past the limit of {} GiB for one that has to be copied", most >> 30);
    Problem::new(cause, "unpack it, and give the log in it")
}

pub(crate) fn too_many_layers() -> Problem {
    Problem::new(format!("the file is past the limit of {LAYERS} layers of compression"), "unpack it first")
}

/// Refuses more than `most` of `things`, such as "tasks".
pub(crate) fn check(count: u64, most: impl Into<u64>, things: &str) -> Result<(), Problem> {
    let most = most.into();
    if count > most {
        return Err(Problem::new(format!("the log is past the limit of {most} {things}"), SHORTEN));
    }
    Ok(())
}

const SHORTEN: &str = "give the log of a smaller run, or the first parts of this one";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_log_passes_and_a_compression_bomb_does_not() {
        assert_eq!(check_size(100 << 30, 2 << 30), Ok(()));
        assert_eq!(check_size(2 << 30, 1 << 10), Ok(()));
        assert!(check_size(5 << 30, 1 << 20).unwrap_err().cause.contains("1000 times its packed size"));
        assert!(check_size(257 << 30, 257 << 30).unwrap_err().cause.contains("256 GiB"));
    }
}
