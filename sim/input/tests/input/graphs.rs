//! Slips in saying how RDDs hang together, and readers of one shuffle.

use crate::{HEAD, mistakes, model, rdd, read};

const JOIN_AS_STAGES: &str = include_str!("join-as-stages.toml");
const JOIN_BY_PARENTS: &str = include_str!("join-parents-key.toml");

fn chain(stages: &[&str]) -> String {
    let entries = stages.iter().zip('a'..).map(|(keys, name)| format!("{{ name = '{name}', cost = 1, {keys} }}"));
    let stages = entries.collect::<Vec<_>>().join(", ");
    format!("{HEAD}rdds = {{ name = 'shared', partitions = 2 }}\njobs = {{ name = 'j', stages = [{stages}] }}")
}

#[test]
fn a_graph_written_as_a_chain_earns_one_warning() {
    let said = read(JOIN_AS_STAGES).warnings().messages();
    assert!(said.len() == 1 && said[0].contains("write `rdds` in place of `stages`"), "{said:?}");
    assert!(said[0].starts_with("test:9: `stages` is a chain, so `customers` shuffles `orders`"), "{said:?}");
    assert!(read(JOIN_AS_STAGES.replace("stages =", "rdds =")).warnings().is_empty());

    for stages in [
        &["partitions = 2", "partitions = 2", "union = ['a', 'b']"][..],
        &["partitions = 2", "partitions = 2", "partitions = 2, shuffle = 'a'"],
        &["narrow = 'shared'", "narrow = 'shared'", "narrow = ['a', 'b']"],
    ] {
        let said = read(chain(stages)).warnings().messages();
        assert!(said.len() == 1 && said[0].contains("so `b` shuffles `a`"), "{said:?}");
    }
    assert!(mistakes(chain(&["partitions = 2", "partitions = 2, locations = {}"])).contains("`stages` is a chain"));
}

#[test]
fn a_true_chain_earns_none() {
    for stages in [
        &["partitions = 2", "partitions = 2", "partitions = 2, shuffle = 'b'"][..],
        &["partitions = 2", "narrow = 'a'", "partitions = 2, shuffle = 'shared'"],
        &["partitions = 2", "partitions = 2, shuffle = 'a'", "partitions = 2, shuffle = ['a', 'b']"],
    ] {
        assert_eq!(read(chain(stages)).warnings().messages(), [""; 0]);
    }
}

#[test]
fn parents_of_no_kind_get_one_error_that_offers_the_three_kinds() {
    let without_count = JOIN_BY_PARENTS.replace("partitions = 6, ", "");
    for key in ["parents", "parent", "inputs", "deps", "depends_on", "after"] {
        for text in [JOIN_BY_PARENTS, &without_count] {
            let said = mistakes(text.replace("parents", key));
            assert!(said.starts_with(&format!("test:10: unknown key `{key}`")) && !said.contains('\n'), "{said}");
            assert!(["`shuffle`", "`narrow`", "`union`"].iter().all(|kind| said.contains(kind)), "{said}");
        }
    }
}

#[test]
fn readers_of_one_shuffle_can_run_different_numbers_of_partitions() {
    let model = model(format!(
        "{HEAD}shuffles = {{ name = 's', rdd = 'map', partitions = 4 }}
        jobs = {{ name = 'j', rdd = 'all' }}
        rdds = [
          {{ name = 'map', partitions = 2 }}, {{ name = 'all', reads = 's' }},
          {{ name = 'take', reads = 's', partitions = 1 }}, {{ name = 'split', reads = 's', partitions = 9 }},
          {{ name = 'zipped', reads = 's', narrow = 'map' }},
        ]"
    ));
    assert_eq!(["all", "take", "split", "zipped"].map(|name| rdd(&model, name).partitions), [4, 1, 9, 2]);
}
