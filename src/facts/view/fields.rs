//! An item as named fields, each of which has a type even where it has no value. So the view of no item at all tells a rule's
//! checker which fields there are, and cannot drift from what is printed.

use std::borrow::Cow;

use serde_json::Value as Json;

use crate::model::{identifier, shown_path};

/// Says by its name whether a field is worth making.
pub type Wanted<'w> = &'w dyn Fn(&str) -> bool;

pub const ALL: Wanted<'static> = &|_| true;

#[derive(Default)]
pub struct Object<'a>(pub Vec<Field<'a>>);

pub struct Field<'a> {
    pub name: &'static str,
    /// It is empty, 0 or false where the report does not say.
    pub value: Value<'a>,
    shown: Shown,
}

/// No text in here is masked yet.
pub enum Value<'a> {
    Flag(bool),
    Whole(u64),
    Fraction(f64),
    Text(Cow<'a, str>, Sort),
    Texts(Vec<Cow<'a, str>>, Sort),
    Map(Vec<(Cow<'a, str>, Cow<'a, str>)>),
    Object(Object<'a>),
    /// The second part is one without values.
    Objects(Vec<Object<'a>>, Object<'a>),
    /// The text of a document. It is a stranger's, and is never printed.
    Json(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Name,
    Path,
    Version,
    OneOf(&'static [&'static str]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shown {
    Yes,
    AsNull,
    No,
}

/// Builds the object of an item, or of none.
pub struct Fields<'a, 'w, T> {
    item: Option<T>,
    wanted: Wanted<'w>,
    object: Object<'a>,
    /// Whether the field that was named last is in the object.
    has_last: bool,
}

impl<'a, 'w, T: Copy> Fields<'a, 'w, T> {
    pub fn of(item: Option<T>, wanted: Wanted<'w>) -> Self {
        Self::after(Object::default(), item, wanted)
    }

    pub fn after(object: Object<'a>, item: Option<T>, wanted: Wanted<'w>) -> Self {
        Self { item, wanted, object, has_last: false }
    }

    fn add<V>(
        mut self,
        name: &'static str,
        read: impl FnOnce(T) -> Option<V>,
        value: impl FnOnce(Option<V>) -> Value<'a>,
    ) -> Self {
        self.has_last = (self.wanted)(name);
        if self.has_last {
            let found = self.item.and_then(read);
            let shown = if found.is_some() { Shown::Yes } else { Shown::No };
            self.object.0.push(Field { name, value: value(found), shown });
        }
        self
    }

    pub fn flag(self, name: &'static str, read: impl FnOnce(T) -> bool) -> Self {
        self.add(name, |item| Some(read(item)), |flag| Value::Flag(flag == Some(true)))
    }

    pub fn whole(self, name: &'static str, read: impl FnOnce(T) -> Option<u64>) -> Self {
        self.add(name, read, |number| Value::Whole(number.unwrap_or(0)))
    }

    pub fn count(self, name: &'static str, read: impl FnOnce(T) -> u64) -> Self {
        self.whole(name, |item| Some(read(item)))
    }

    pub fn fraction(self, name: &'static str, read: impl FnOnce(T) -> Option<f64>) -> Self {
        self.add(name, read, |number| Value::Fraction(number.unwrap_or(0.0)))
    }

    pub fn text<S: Into<Cow<'a, str>>>(
        self,
        name: &'static str,
        sort: Sort,
        read: impl FnOnce(T) -> Option<S>,
    ) -> Self {
        self.add(name, read, |text| Value::Text(text.map(S::into).unwrap_or_default(), sort))
    }

    pub fn texts<L: IntoIterator<Item: Into<Cow<'a, str>>>>(
        self,
        name: &'static str,
        sort: Sort,
        read: impl FnOnce(T) -> Option<L>,
    ) -> Self {
        self.add(name, read, |list| Value::Texts(list.into_iter().flatten().map(Into::into).collect(), sort))
    }

    pub fn map(self, name: &'static str, read: impl FnOnce(T) -> Option<Vec<(Cow<'a, str>, Cow<'a, str>)>>) -> Self {
        self.add(name, read, |members| Value::Map(members.unwrap_or_default()))
    }

    pub fn object<P>(
        self,
        name: &'static str,
        view: impl FnOnce(Option<P>, Wanted<'_>) -> Object<'a>,
        read: impl FnOnce(T) -> Option<P>,
    ) -> Self {
        let wanted = self.wanted;
        self.add(name, read, |part| Value::Object(view(part, wanted)))
    }

    pub fn objects<L: IntoIterator>(
        self,
        name: &'static str,
        view: impl Fn(Option<L::Item>, Wanted<'_>) -> Object<'a>,
        read: impl FnOnce(T) -> Option<L>,
    ) -> Self {
        let wanted = self.wanted;
        let all = |list: Option<L>| list.into_iter().flatten().map(|part| view(Some(part), wanted)).collect();
        self.add(name, read, |list| Value::Objects(all(list), view(None, wanted)))
    }

    pub fn json(self, name: &'static str, read: impl FnOnce(T) -> Option<&'a str>) -> Self {
        self.add(name, read, |text| Value::Json(text.unwrap_or("{}")))
    }

    /// The last field is printed as null where it has no value. Others are then left out.
    pub fn or_null(self) -> Self {
        self.show_last(|shown| if shown == Shown::No { Shown::AsNull } else { shown })
    }

    /// Only a rule sees the last field.
    pub fn unprinted(self) -> Self {
        self.show_last(|_| Shown::No)
    }

    fn show_last(mut self, change: impl FnOnce(Shown) -> Shown) -> Self {
        if let Some(last) = self.object.0.last_mut().filter(|_| self.has_last) {
            last.shown = change(last.shown);
        }
        self
    }

    pub fn finish(self) -> Object<'a> {
        self.object
    }
}

impl Object<'_> {
    /// With every text masked, and cut to a length.
    pub fn to_json(&self) -> Json {
        let member = |field: &Field<'_>| match field.shown {
            Shown::Yes => Some((field.name, field.value.to_json())),
            Shown::AsNull => Some((field.name, Json::Null)),
            Shown::No => None,
        };
        self.0.iter().filter_map(member).collect()
    }
}

impl Value<'_> {
    fn to_json(&self) -> Json {
        let shown = |text: &str, sort: &Sort| if *sort == Sort::Path { shown_path(text) } else { identifier(text) };
        match self {
            Self::Flag(flag) => (*flag).into(),
            Self::Whole(number) => (*number).into(),
            Self::Fraction(number) => (*number).into(),
            Self::Text(text, sort) => shown(text, sort).into(),
            Self::Texts(texts, sort) => texts.iter().map(|text| shown(text, sort)).collect(),
            Self::Map(members) => members.iter().map(|(key, text)| (identifier(key), identifier(text))).collect(),
            Self::Object(object) => object.to_json(),
            Self::Objects(objects, _) => objects.iter().map(Object::to_json).collect(),
            Self::Json(_) => Json::Null,
        }
    }
}
