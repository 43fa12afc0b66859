//! What is known of a value when the policy is read.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::facts::view::{FieldValue, Object, Sort};
use crate::model::quote;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A part of a document, or whatever else can only be known later.
    Any,
    Null,
    Flag,
    Whole,
    /// A whole number that has lost its fraction in a division.
    Truncated,
    Fraction,
    Text(Sort),
    /// One of these texts, which the rule itself spells out.
    Words(BTreeSet<String>),
    Time,
    Span,
    /// What `type()` gives.
    Kind,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Object(Rc<[(&'static str, Type)]>),
}

pub const TEXT: Type = Type::Text(Sort::Name);

impl Type {
    pub fn of(value: &FieldValue<'_>) -> Self {
        match value {
            FieldValue::Flag(_) => Self::Flag,
            FieldValue::Whole(_) => Self::Whole,
            FieldValue::Fraction(_) => Self::Fraction,
            FieldValue::Text(_, sort) => Self::Text(*sort),
            FieldValue::Texts(_, sort) => Self::List(Self::Text(*sort).into()),
            FieldValue::Map(_) => Self::Map(TEXT.into(), TEXT.into()),
            FieldValue::Object(object) => Self::of_object(object),
            FieldValue::Objects(_, blank) => Self::List(Self::of_object(blank).into()),
            FieldValue::Json(_) => Self::Any,
        }
    }

    fn of_object(Object(fields): &Object<'_>) -> Self {
        Self::Object(fields.iter().map(|field| (field.name, Self::of(&field.value))).collect())
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Null => "null",
            Self::Flag => "true or false",
            Self::Whole | Self::Truncated | Self::Fraction => "a number",
            Self::Text(_) | Self::Words(_) => "text",
            Self::Time => "a timestamp",
            Self::Span => "a duration",
            Self::Kind => "a type, which has no quotes",
            Self::List(_) => "a list",
            Self::Map(..) => "a map",
            Self::Object(_) => "an item",
        }
    }

    /// Whether it takes the same small room whatever its value.
    pub fn is_small(&self) -> bool {
        matches!(self, Self::Null | Self::Flag | Self::Time | Self::Span | Self::Kind)
            || self.name() == Self::Whole.name()
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole | Self::Truncated)
    }

    /// What `in` and the macros go through.
    pub fn element(&self) -> Option<Self> {
        match self {
            Self::List(element) | Self::Map(element, _) => Some((**element).clone()),
            Self::Any => Some(Self::Any),
            _ => None,
        }
    }

    pub fn has_item(&self) -> bool {
        match self {
            Self::List(inner) | Self::Map(_, inner) => inner.has_item(),
            _ => matches!(self, Self::Object(_)),
        }
    }

    /// The type of a value that is of either. An empty list has the element `Null`, which fits any other.
    pub fn or(self, other: Self) -> Result<Self, String> {
        Ok(match (self, other) {
            (Self::Words(mut words), Self::Words(more)) => {
                words.extend(more);
                Self::Words(words)
            }
            (Self::List(empty), list @ Self::List(_)) | (list @ Self::List(_), Self::List(empty))
                if *empty == Self::Null =>
            {
                list
            }
            (Self::List(one), Self::List(other)) => Self::List(one.or(*other)?.into()),
            (Self::Map(key, one), Self::Map(other_key, other)) => {
                Self::Map(key.or(*other_key)?.into(), one.or(*other)?.into())
            }
            (one, other) if one == other => one,
            (one, other) if one.has_item() || other.has_item() => return Err(mismatch("mixes", &one, &other)),
            (Self::Any | Self::Null, _) | (_, Self::Any | Self::Null) => Self::Any,
            (one, other) if one.name() != other.name() => Self::Any,
            (Self::Text(Sort::Version), _) | (_, Self::Text(Sort::Version)) => Self::Text(Sort::Version),
            (Self::Text(_) | Self::Words(_), _) => TEXT,
            (one, other) if one.is_whole() && other.is_whole() => Self::Truncated,
            _ => Self::Fraction,
        })
    }

    /// In CEL, values of different types are simply unequal, so such a comparison would always give the same.
    pub fn check_equality(&self, other: &Self) -> Result<(), String> {
        match (self, other) {
            _ if self.has_item() || other.has_item() => Err("compares a whole item. Compare its fields".into()),
            (Self::Any, _) | (_, Self::Any) => Ok(()),
            (Self::Text(Sort::OneOf(known)), Self::Words(words))
            | (Self::Words(words), Self::Text(Sort::OneOf(known))) => {
                match words.iter().find(|word| !known.contains(&word.as_str())) {
                    Some(word) => {
                        Err(format!("this field is never {}. {}", quote(word), advice(word, known.iter().copied())))
                    }
                    None => Ok(()),
                }
            }
            (Self::List(one), Self::List(other)) if **one != Self::Null && **other != Self::Null => {
                one.check_equality(other)
            }
            (Self::Truncated, Self::Fraction) | (Self::Fraction, Self::Truncated) => {
                Err("`/` drops the fraction of whole numbers before this comparison. Write `double(a) / double(b)`"
                    .into())
            }
            (Self::Null, field) | (field, Self::Null) if *field != Self::Null => {
                Err("compares with null, which no field is. Use `has()` to ask whether one is empty".into())
            }
            _ if self.name() == other.name() => Ok(()),
            (Self::List(_), Self::Words(_)) => Err("compares a list with text. Write `\"text\" in list`".into()),
            _ => Err(mismatch("compares", self, other)),
        }
    }

    pub fn check_order(&self, other: &Self) -> Result<(), String> {
        for side in [self, other] {
            match side {
                Self::Text(Sort::Version) => {
                    return Err(
                        "orders a version as text, in which 1.10 is below 1.9. Use `versionIn(item, \"<1.10\")`".into(),
                    );
                }
                Self::Text(Sort::OneOf(known)) => {
                    return Err(format!(
                        "orders a word by the alphabet. Use `in` with a list of some of {}",
                        listed(known)
                    ));
                }
                _ => {}
            }
        }
        self.check_equality(other)
    }
}

fn mismatch(verb: &str, one: &Type, other: &Type) -> String {
    format!("{verb} {} with {}", one.name(), other.name())
}

fn listed(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The nearest right name, and all the others unless they are many.
pub fn advice<'n>(wrong: &str, right: impl Iterator<Item = &'n str>) -> String {
    let (wrong, right) = (wrong.chars().take(64).collect::<String>().to_lowercase(), Vec::from_iter(right));
    let likeness = |name: &&&str| strsim::jaro_winkler(&wrong, &name.to_lowercase());
    match right
        .iter()
        .max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
        .filter(|name| likeness(name) > 0.7)
    {
        Some(nearest) if right.len() > 20 => format!("Did you mean `{nearest}`?"),
        Some(nearest) => format!("Did you mean `{nearest}`? There are {}", listed(&right)),
        None => format!("There are {}", listed(&right)),
    }
}
