//! Structs that read as API objects do: camelCase keys, every field optional, and the last of two equal keys wins.
//!
//! Each is filled in place. serde's derive would hold every field aside until the end, in twice the code.

/// `#[keys("a", "b")]` on a field names its keys, where they are not its name in camelCase.
macro_rules! api_structs {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$parameter:ident: Default>)? {
            $($(#[keys($($key:literal),+)])? $field_visibility:vis $field:ident: $type:ty,)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq)]
        $visibility struct $name $(<$parameter: Default>)? {
            $($field_visibility $field: $type,)*
        }

        impl<'de, $($parameter: Default + serde::Deserialize<'de>)?> $crate::model::api_structs::Fields<'de> for $name $(<$parameter>)? {
            #[inline]
            fn fill<A: serde::de::MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
                $(if $crate::model::api_structs::is_key!(key, $field $($($key)+)?) {
                    self.$field = map.next_value()?;
                    return Ok(());
                })*
                map.next_value::<serde::de::IgnoredAny>().map(drop)
            }
        }

        impl<'de, $($parameter: Default + serde::Deserialize<'de>)?> serde::Deserialize<'de> for $name $(<$parameter>)? {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                let mut object = Self::default();
                source.deserialize_map($crate::model::api_structs::Filler(&mut object))?;
                Ok(object)
            }
        }
    )*};
}
pub(crate) use api_structs;

macro_rules! is_key {
    ($found:ident, $field:ident) => {
        const { &$crate::model::api_structs::CamelCase::of(stringify!($field)) }.is($found)
    };
    ($found:ident, $field:ident $($key:literal)+) => {
        matches!($found, $($key)|+)
    };
}
pub(crate) use is_key;

pub trait Fields<'de> {
    /// Reads the value of this key into its field, or passes over it.
    fn fill<A: serde::de::MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error>;
}

pub struct Filler<'a, T>(pub &'a mut T);

impl<'de, T: Fields<'de>> serde::de::Visitor<'de> for Filler<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Key(key)) = next_key(&mut map)? {
            self.0.fill(&key, &mut map)?;
        }
        Ok(())
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

/// One copy serves all structs, and so stays in the processor's cache.
#[inline(never)]
fn next_key<'de, A: serde::de::MapAccess<'de>>(map: &mut A) -> Result<Option<Key<'de>>, A::Error> {
    map.next_key()
}

/// A field's name as a key, worked out while compiling.
pub struct CamelCase {
    bytes: [u8; 48],
    length: usize,
}

impl CamelCase {
    pub const fn of(field: &str) -> Self {
        let (field, mut key) = (field.as_bytes(), Self { bytes: [0; 48], length: 0 });
        let first = if let [b'r', b'#', ..] = field { 2 } else { 0 };
        let mut index = first;
        while index < field.len() {
            if field[index] != b'_' {
                let begins_word = index > first && field[index - 1] == b'_';
                key.bytes[key.length] = if begins_word { field[index].to_ascii_uppercase() } else { field[index] };
                key.length += 1;
            }
            index += 1;
        }
        key
    }

    #[inline(always)]
    pub fn is(&self, key: &str) -> bool {
        key.len() == self.length && key.as_bytes() == &self.bytes[..self.length]
    }
}

#[cfg(test)]
mod tests {
    api_structs! {
        struct Sample {
            r#type: u8,
            run_as_user: u8,
            #[keys("clusterIP", "ip")]
            cluster_ip: u8,
        }
    }

    #[test]
    fn keys_are_matched_exactly() {
        let read = |json| serde_json::from_str::<Sample>(json).unwrap();
        let filled = Sample { r#type: 1, run_as_user: 2, cluster_ip: 3 };
        assert_eq!(read(r#"{"type": 9, "typ\u0065": 1, "runAsUser": 2, "other": [{}], "ip": 3}"#), filled);
        assert_eq!(read(r#"{"Type": 1, "run_as_user": 2, "runAsUsers": 2, "clusterIp": 3}"#), Sample::default());
    }
}
