//! Lists the fields that records have.

use hashbrown::HashSet;
use jiter::{Jiter, JiterError, Peek};

use super::records::{Layout, Progress, Visitor};
use crate::Fault;

/// Keys can be data, such as the words of a text, so the list has bounds. Wanted paths are exempt.
const MOST_PATHS: usize = 1000;
const LONGEST_PATH: usize = 200;

impl Layout {
    /// The dotted paths to the values in the records, up to the one that completes `wanted`.
    ///
    /// A path to an object is listed only if it is wanted.
    pub fn paths(
        self,
        text: &[u8],
        is_last: bool,
        wanted: &[String],
    ) -> Result<Vec<String>, Fault> {
        let mut survey =
            Survey { wanted, path: String::new(), listed: Vec::new(), known: HashSet::new() };
        self.visit(text, is_last, &mut survey, &mut Progress::default())?;
        Ok(survey.listed)
    }
}

struct Survey<'a> {
    wanted: &'a [String],
    path: String,
    listed: Vec<String>,
    known: HashSet<String>,
}

impl Survey<'_> {
    /// `path` is that of the object, with its dot.
    fn read_object(&mut self, json: &mut Jiter<'_>) -> Result<(), JiterError> {
        let length = self.path.len();
        let mut key = json.next_object()?;
        while let Some(own) = key {
            self.path.truncate(length);
            self.path.push_str(own);
            let peek = json.peek()?;
            let is_short = self.path.len() <= LONGEST_PATH;
            let is_listed = self.wanted.contains(&self.path)
                || peek != Peek::Object && is_short && self.listed.len() < MOST_PATHS;
            if is_listed && !self.known.contains(&self.path) {
                self.known.insert(self.path.clone());
                self.listed.push(self.path.clone());
            }
            self.path.push('.');
            let leads_on = is_short || self.wanted.iter().any(|own| own.starts_with(&self.path));
            match peek {
                Peek::Object if leads_on => self.read_object(json)?,
                Peek::Array if leads_on => self.read_list(json)?,
                _ => json.known_skip(peek)?,
            }
            key = json.next_key()?;
        }
        self.path.truncate(length);
        Ok(())
    }

    fn read_list(&mut self, json: &mut Jiter<'_>) -> Result<(), JiterError> {
        let mut item = json.known_array()?;
        while let Some(peek) = item {
            match peek {
                Peek::Object => self.read_object(json)?,
                _ => json.known_skip(peek)?,
            }
            item = json.array_step()?;
        }
        Ok(())
    }
}

impl Visitor for Survey<'_> {
    fn read(&mut self, json: &mut Jiter<'_>, _start: usize) -> Result<(), JiterError> {
        self.path.clear();
        self.read_object(json)
    }

    fn accept(&mut self, _line: usize) -> Result<bool, Fault> {
        Ok(!self.wanted.iter().all(|path| self.known.contains(path)))
    }
}
