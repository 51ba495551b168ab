//! As much of Markdown as the manual uses: code blocks, links and headings.

use std::fs;
use std::path::PathBuf;

pub(crate) struct Page {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

pub(crate) struct Block<'a> {
    /// Empty for an indented block.
    pub(crate) language: &'a str,
    pub(crate) body: &'a str,
    /// Where the body starts in the page, in bytes.
    pub(crate) start: usize,
}

impl Page {
    pub(crate) fn read(path: PathBuf) -> Self {
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    /// The file and line of a byte, for messages.
    pub(crate) fn place(&self, offset: usize) -> String {
        let file = self.path.strip_prefix(crate::project("")).unwrap_or(&self.path);
        format!("{}:{}", file.display(), self.text[..offset].matches('\n').count() + 1)
    }

    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
    }

    pub(crate) fn blocks(&self) -> Vec<Block<'_>> {
        let is_indented = |line: &str| line.starts_with("    ") || line.starts_with('\t');
        let (mut blocks, mut lines, mut follows_blank) = (Vec::new(), self.lines().peekable(), true);
        while let Some((offset, line)) = lines.next() {
            if let Some(language) = line.trim().strip_prefix("```") {
                let fence = lines.find(|(_, line)| line.trim() == "```");
                let (end, _) = fence.unwrap_or_else(|| panic!("{}: this block never ends", self.place(offset)));
                let start = offset + line.len();
                blocks.push(Block { language, body: &self.text[start..end], start });
            } else if follows_blank && is_indented(line) {
                let mut end = offset + line.len();
                while let Some((_, line)) = lines.next_if(|(_, line)| is_indented(line)) {
                    end += line.len();
                }
                blocks.push(Block { language: "", body: &self.text[offset..end], start: offset });
            }
            follows_blank = line.trim().is_empty();
        }
        blocks
    }

    fn prose(&self) -> impl Iterator<Item = (usize, &str)> {
        let code: Vec<_> = self.blocks().iter().map(|block| block.start..block.start + block.body.len()).collect();
        self.lines().filter(move |(offset, _)| !code.iter().any(|block| block.contains(offset)))
    }

    /// The target of each link and picture, with the offset of its line.
    pub(crate) fn links(&self) -> Vec<(usize, &str)> {
        let mut links = Vec::new();
        for (offset, line) in self.prose() {
            links.extend(line.split("](").skip(1).filter_map(|rest| Some((offset, rest.split_once(')')?.0))));
        }
        links
    }

    /// The anchors that GitHub gives the headings.
    pub(crate) fn anchors(&self) -> Vec<String> {
        let headings = self.prose().filter_map(|(_, line)| line.strip_prefix('#'));
        let is_kept = |c: &char| c.is_alphanumeric() || "-_ ".contains(*c);
        let titles = headings.map(|heading| heading.trim_start_matches('#').trim().to_lowercase());
        titles.map(|title| title.chars().filter(is_kept).collect::<String>().replace(' ', "-")).collect()
    }
}

#[test]
fn code_is_told_from_prose() {
    let text = "# `diff`, again?\n\n```sh\n# [a](b)\n```\n\n    one\n    two\n\n- [A link](c.md#d) that\n    goes on\n";
    let page = Page { path: PathBuf::new(), text: text.to_owned() };
    let blocks: Vec<_> = page.blocks().iter().map(|block| (block.language, block.body)).collect();
    assert_eq!(blocks, [("sh", "# [a](b)\n"), ("", "    one\n    two\n")]);
    assert_eq!(page.links().iter().map(|(_, link)| *link).collect::<Vec<_>>(), ["c.md#d"]);
    assert_eq!(page.anchors(), ["diff-again"]);
}
