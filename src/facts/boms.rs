//! Tells which of the baseline's bills of materials did not arrive. Each that did stands for only one of them.

use std::collections::HashSet;
use std::hash::Hash;

use super::Combined;
use super::components::{Purl, split_version};
use super::pairing::Unpaired;
use crate::model::items::{Bom, Items, ReportFile};

pub struct BomFile<'a> {
    pub file: &'a ReportFile,
    bom: &'a Bom,
    /// What it describes, in any version. It is absent if the document does not say, or only says `.`.
    product: Option<String>,
}

impl<'a> BomFile<'a> {
    /// A blocked bill of materials has nothing to say, and so has not arrived.
    fn all(side: &Combined<'a>) -> Vec<Self> {
        let of = |file: &'a ReportFile| match &file.report.items {
            Items::Components(bom) if bom.status().is_passing() => Some(Self { file, bom, product: product(bom) }),
            _ => None,
        };
        side.originals.iter().copied().filter_map(of).collect()
    }

    /// The name of what it describes, as it is written.
    pub fn name(&self) -> Option<&'a str> {
        self.product.as_ref().and(self.bom.root.as_ref()).map(|root| root.name.as_str()).filter(|name| !name.is_empty())
    }

    fn packages(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.bom.components.iter().map(|component| component.name.as_str())
    }

    fn is_mostly_among(&self, packages: &HashSet<&str>) -> bool {
        2 * self.packages().filter(|name| packages.contains(name)).count() >= self.bom.components.len()
    }
}

/// Tools name a product by its file, its folder or its image, so the name may hold a version, a tag or a digest.
fn product(bom: &Bom) -> Option<String> {
    let root = bom.root.as_ref()?;
    let name = match &root.purl {
        Some(purl) if root.name.is_empty() => Purl::parse(purl).base,
        _ => split_version(&root.name).0.to_lowercase(),
    };
    // The part before the tag of an image has no dot, while the group before the name of a Maven artifact has.
    let is_tagged = |(image, tag): &(&str, &str)| {
        !tag.contains(['/', '\\']) && image.rsplit('/').next().is_some_and(|last| !last.contains('.'))
    };
    let name = name.rsplit_once(':').filter(is_tagged).map_or(name.as_str(), |(image, _)| image);
    let name = match root.version.as_deref().filter(|version| version.contains('.')) {
        Some(version) => name.replace(&version.to_lowercase(), ""),
        None => name.to_owned(),
    };
    let is_version = |word: &str| {
        word.strip_prefix('v').unwrap_or(word).starts_with(|c: char| c.is_ascii_digit())
            || (word.len() >= 7 && word.chars().all(|c| c.is_ascii_hexdigit()))
    };
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !is_version(word));
    Some(words.collect::<Vec<_>>().join("-")).filter(|product| !product.is_empty())
}

pub fn gone<'a>(before: &Combined<'a>, now: &Combined<'a>) -> Vec<BomFile<'a>> {
    let mut left = Left { old: BomFile::all(before), new: BomFile::all(now) };
    let are_the_only_ones = left.old.len() == 1 && left.new.len() == 1;
    let known: HashSet<_> = left.old.iter().filter_map(|old| old.product.clone()).collect();
    left.pair(|one| Some((one.name()?, &one.file.path)), |_, _| true);
    left.pair(BomFile::name, |_, _| true);
    left.pair(|one| one.product.clone(), |_, _| true);
    // A second document of one product does not stand in for that of another.
    left.new.retain(|new| new.product.as_ref().is_none_or(|product| !known.contains(product)));
    left.pair(
        |one| Some(&one.file.path),
        |old, new| old.product.is_none() || new.product.is_none() || old.is_mostly_among(&new.packages().collect()),
    );

    // Where a file is renamed and names no product, only its packages can tell.
    let packages: HashSet<_> = left.new.iter().flat_map(BomFile::packages).collect();
    let are_nameless = left.new.iter().all(|new| new.product.is_none());
    left.old.retain(|old| {
        let may_be_renamed =
            (old.product.is_none() || are_nameless) && (are_the_only_ones || old.is_mostly_among(&packages));
        !(may_be_renamed && left.new.pop().is_some())
    });
    left.old
}

/// Those that have no partner yet.
struct Left<'a> {
    old: Vec<BomFile<'a>>,
    new: Vec<BomFile<'a>>,
}

impl<'a> Left<'a> {
    fn pair<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&BomFile<'a>) -> Option<K>,
        agree: impl Fn(&BomFile<'a>, &BomFile<'a>) -> bool,
    ) {
        let mut unpaired =
            Unpaired::of(self.new.iter().enumerate().filter_map(|(number, new)| Some((number, key(new)?))));
        let mut new: Vec<_> = self.new.drain(..).map(Some).collect();
        self.old.retain(|old| {
            let partner = key(old).and_then(|key| new.get_mut(unpaired.take(&key)?));
            partner.and_then(|partner| partner.take_if(|new| agree(old, new))).is_none()
        });
        self.new.extend(new.into_iter().flatten());
    }
}
