//! Inflates gzip files of any number of members.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// Unlike flate2's `MultiGzDecoder`, it passes over the zeros that may pad a member.
pub struct Gunzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Gunzip<R> {
    pub fn new(packed: R) -> Self {
        Self(Some(GzDecoder::new(packed)))
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(room)?;
            if length > 0 || room.is_empty() {
                return Ok(length);
            }
            let has_more = skip_padding(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|own| GzDecoder::new(own.into_inner()));
        }
        Ok(0)
    }
}

/// Says whether anything follows.
fn skip_padding(packed: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let ahead = packed.fill_buf()?;
        match ahead.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!ahead.is_empty()),
            zeros => packed.consume(zeros),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn member(text: &str) -> Vec<u8> {
        let mut packed = Vec::new();
        let level = flate2::Compression::fast();
        flate2::read::GzEncoder::new(text.as_bytes(), level).read_to_end(&mut packed).unwrap();
        packed
    }

    #[test]
    fn members_are_joined_across_padding() {
        let packed = [member("ab"), vec![0; 5], member(""), member("c"), vec![0; 3]].concat();
        assert_eq!(io::read_to_string(Gunzip::new(&packed[..])).unwrap(), "abc");
    }

    #[test]
    fn a_member_that_is_cut_short_is_an_error() {
        let (first, second) = (member("ab"), member("cd"));
        for length in 1..second.len() {
            let packed = [&first, &second[..length]].concat();
            assert!(io::read_to_string(Gunzip::new(&packed[..])).is_err());
        }
    }
}
