//! A case as it stands in a file.

use serde::de::{self, IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A texture, and the lookups to make in it. Names stay text until `Job::new` checks them.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    pub(crate) shape: String,
    pub(crate) size: Vec<usize>,
    #[serde(rename = "type")]
    pub(crate) scalar: String,
    pub(crate) channels: usize,
    pub(crate) read: String,
    pub(crate) filter: String,
    pub(crate) normalized: bool,
    #[serde(default)]
    pub(crate) address: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) border: Option<[Number; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) srgb: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) seamless: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) levels: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) mip_filter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lod_bias: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lod_clamp: Option<[Number; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gather_channel: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) anisotropy: Option<u32>,
    pub(crate) texels: Vec<Number>,
    pub(crate) coords: Vec<Vec<Number>>,
    #[serde(default, rename = "results", skip_serializing)]
    pub(crate) _results: IgnoredAny,
}

/// A JSON number, or `"nan"`, `"inf"` or `"-inf"`. An `f64` holds every texel type exactly.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number(pub(crate) f64);

impl Number {
    pub(crate) fn to_f32(self) -> f32 {
        self.0 as f32
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            x if x.is_nan() => serializer.serialize_str("nan"),
            x if x.is_infinite() => serializer.serialize_str(if x > 0.0 { "inf" } else { "-inf" }),
            x if x.abs() < 1e10 && (x as i64 as f64).to_bits() == x.to_bits() => {
                serializer.serialize_i64(x as i64)
            }
            x => serializer.serialize_f32(x as f32),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor).map(Number)
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(r#"a number, "nan", "inf" or "-inf""#)
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        match text {
            "nan" => Ok(f64::NAN),
            "inf" => Ok(f64::INFINITY),
            "-inf" => Ok(f64::NEG_INFINITY),
            _ => Err(E::invalid_value(de::Unexpected::Str(text), &self)),
        }
    }
}
