//! One kernel of any pattern, with its `apply` call and the plain loops that must give the same.

use crate::functions::{Body, Variable, by_channels, helper};
use crate::pipelines::{Image, Pipeline};
use crate::reads::Window;
use crate::types::{Ty, list, one_in, pick};

const AXES: [&str; 3] = ["x", "y", "z"];

/// A parameter as it is declared, as `apply` takes it, and as the plain twin takes it at `from`.
struct Parameter([String; 3]);

/// What a pattern decides.
struct Pattern {
    macro_name: &'static str,
    arguments: Vec<String>,
    returns: Ty,
    /// A scan's state, which the kernel takes first.
    state: Option<Ty>,
    /// The results' types, and the family of the images among them.
    results: (Ty, Option<usize>),
    /// `apply`'s shapes.
    shapes: Vec<String>,
    /// The positions to run over, and the input's position for each, from `shape` and `at`.
    domain: String,
    from: String,
    /// The results' shape and items, from the closure `kernel`.
    plain: String,
}

impl Pipeline {
    pub fn add_stage(&mut self) {
        let (name, first, kind) = (format!("k{}", self.kernels), self.read_image(None), self.dice.usize(..20));
        self.kernels += 1;
        let (radius, reach) = (self.radius(), self.dice.usize(..4));
        let has_window = (6..14).contains(&kind) || (kind >= 16 && one_in(&mut self.dice, 3));
        let is_generator = !has_window && one_in(&mut self.dice, 6);
        let mut pattern = match kind {
            0..6 => self.map("map", first.family),
            6..14 => self.stencil(first.family),
            14..16 => self.scan(first.family),
            _ => self.reduction(&name, first.family),
        };
        // A kernel that does the same to every channel has flat code.
        let channel = match &first.ty {
            Ty::Array(channel, length) if kind < 14 && !is_generator && !one_in(&mut self.dice, 3) => {
                let number = Ty::number(&mut self.dice);
                pattern.returns = Ty::Array(Box::new(number.clone()), *length);
                pattern.results.0 = pattern.returns.clone();
                Some(((**channel).clone(), number))
            }
            _ => None,
        };
        if has_window {
            pattern.arguments.push(format!("radius = ({})", list(&radius)));
        }
        pattern.shapes.extend(is_generator.then(|| "shape".into()));

        let second = (channel.is_none() && one_in(&mut self.dice, 3)).then(|| self.read_image(Some(first.family)));
        let inputs = Vec::from_iter([Some(first.clone()), second].into_iter().flatten());
        // A generator takes its input as a table, so that the input is still needed.
        let table = if is_generator { Some(first.clone()) } else { None };
        let table = table.or_else(|| one_in(&mut self.dice, 5).then(|| self.read_image(None)));
        let (mut parameters, mut variables, mut windows) = (Vec::new(), Vec::new(), Vec::new());
        let mut declare = |name: &str, ty: &Ty| {
            variables.push(Variable { name: name.into(), ty: ty.clone(), is_mutable: false });
            format!("{name}: {ty}")
        };
        let state = pattern.state.as_ref().map(|ty| declare("state", ty));
        for (index, Image { name: image, ty, .. }) in inputs.iter().enumerate() {
            let own = format!("a{index}");
            if is_generator {
                self.unread.extend((index > 0).then(|| image.clone()));
            } else if has_window && (index == 0 || self.dice.bool()) {
                parameters.push(Parameter([
                    format!("{own}: Window<{ty}>"),
                    format!("&{image}"),
                    format!("window(&{image}, from)"),
                ]));
                windows.push(Window { name: own, ty: ty.clone(), radius: radius.clone(), is_by_channel: false });
            } else {
                parameters.push(Parameter([declare(&own, ty), format!("&{image}"), format!("pixel(&{image}, from)")]));
            }
        }
        if let Some(Image { name: image, ty, .. }) = &table {
            parameters.push(Parameter([
                format!("t: Table<{ty}>"),
                format!("&{image}"),
                format!("{image}.table().unwrap()"),
            ]));
        }
        if let Some((value, ty)) = self.values.last().filter(|_| self.dice.bool()).cloned() {
            self.unread.retain(|name| *name != value);
            parameters.push(Parameter([format!("#[param] {}", declare("reduced", &ty)), format!("&{value}"), value]));
        }
        if one_in(&mut self.dice, 3) {
            let ty = Ty::local(&mut self.dice);
            let value = ty.literal(&mut self.dice);
            parameters.push(Parameter([format!("#[param] {}", declare("given", &ty)), value.clone(), value]));
        }
        let item = one_in(&mut self.dice, 6).then(|| Ty::number(&mut self.dice));
        if let Some(ty) = &item {
            let values = format!("&[{}]", list((0..self.dice.usize(..5)).map(|_| ty.literal(&mut self.dice))));
            parameters.push(Parameter([format!("#[param] list: &[{ty}]"), values.clone(), values]));
        }
        let has_open_radius = has_window && radius.contains(&"reach".into());
        if has_open_radius {
            parameters.push(Parameter(["#[param] reach: i32".into(), reach.to_string(), reach.to_string()]));
        }
        let has_phases = pattern.arguments.iter().any(|argument| argument.starts_with("upsample"));
        let has_position = is_generator || has_phases || one_in(&mut self.dice, 3);
        if has_position {
            parameters.push(Parameter(["p: Pos".into(), String::new(), "Pos::new(at, domain)".into()]));
        }
        if let Some(window) =
            windows.first().filter(|_| channel.is_none() && !has_open_radius && one_in(&mut self.dice, 4))
        {
            self.items += &helper(&mut self.dice, &mut self.helpers, Some(window.clone()));
        }

        let mut pixels = Vec::new();
        if let Some((ty, _)) = &channel {
            windows.iter_mut().for_each(|window| (window.ty, window.is_by_channel) = (ty.clone(), true));
            for pixel in variables.iter_mut().filter(|variable| variable.name == "a0") {
                pixel.ty = ty.clone();
                pixels.push(pixel.name.clone());
            }
        }
        let result = channel.as_ref().map_or(&pattern.returns, |(_, number)| number);
        let mut body = Body::new(&mut self.dice, &self.helpers, result);
        (body.variables, body.windows) = (variables, windows);
        (body.table, body.has_position) = (table.map(|table| table.ty), has_position);
        body.list = item;
        let column =
            |index: usize| parameters.iter().map(move |own| own.0[index].clone()).filter(|own| !own.is_empty());
        let (attribute, declared) = (list(&pattern.arguments), list(state.iter().cloned().chain(column(0))));
        let body = body.finish(4);
        let body = if channel.is_some() { by_channels(&body, &pattern.returns, &pixels) } else { body };
        self.items += &format!("¶#[{}({attribute})]\nfn {name}({declared}) {body}", pattern.macro_name);

        self.both(&format!("let shape = {}.shape();\nlet domain: Shape = {};", first.name, pattern.domain));
        let applied = format!("{name}::apply({})", list(pattern.shapes.iter().cloned().chain(column(1))));
        let state = state.map(|_| String::from("state"));
        let (taken, given) =
            (list(state.iter().cloned().chain(["at".into()])), list(state.into_iter().chain(column(2))));
        let kernel =
            format!("|{taken}| {{ visit(\"{name}\", at, domain); let from = {}; {name}({given}) }}", pattern.from);
        self.plain += &format!("let kernel = {kernel};\nlet (shape, found) = {};\n", pattern.plain);
        let inherits = !is_generator && !attribute.contains("by_key");
        let border = if inherits { format!("{}.border()", first.name) } else { "Border::Clamp".into() };
        self.bind(&applied, &pattern.results, &border);
    }

    fn bind(&mut self, applied: &str, (ty, family): &(Ty, Option<usize>), border: &str) {
        let Some(family) = *family else {
            let name = format!("r{}", self.number());
            self.applied += &format!("let {name} = {applied};\n");
            self.plain += &format!("let {name} = found;\n");
            self.values.push((name.clone(), ty.clone()));
            return self.unread.push(name);
        };
        let mut names = Vec::new();
        let fields = if let Ty::Tuple(fields) = ty { fields.clone() } else { vec![ty.clone()] };
        for (index, field) in fields.iter().enumerate() {
            let (name, part) =
                (self.add_image(field, family), if fields.len() > 1 { format!(".{index}") } else { String::new() });
            self.plain +=
                &format!("let {name} = gather(shape, {border}, found.iter().map(|&item| item{part}).collect());\n");
            names.push(name);
        }
        self.applied += &format!("let ({}) = {applied};\n", list(&names));
        self.unread.extend(names.pop());
    }

    fn radius(&mut self) -> [String; 3] {
        let flat = ["0", "1", "1", "1", "1", "2", "2", "3", "5", "reach"];
        let [x, y] = [(); 2].map(|()| pick(&mut self.dice, &flat));
        [x, if self.dice.bool() { x } else { y }, pick(&mut self.dice, &["0", "0", "0", "1"])].map(Into::into)
    }

    fn outputs(&mut self) -> Ty {
        let count = pick(&mut self.dice, &[1, 1, 1, 1, 2, 3]);
        let mut fields = Vec::from_iter((0..count).map(|_| Ty::element(&mut self.dice)));
        if count == 1 { fields.remove(0) } else { Ty::Tuple(fields) }
    }

    fn map(&mut self, macro_name: &'static str, family: usize) -> Pattern {
        let (returns, (arguments, state, shapes)) = (self.outputs(), Default::default());
        let (domain, from, plain) = ("shape".into(), "at".into(), "(domain, items(domain, &kernel))".into());
        Pattern {
            macro_name,
            arguments,
            results: (returns.clone(), Some(family)),
            returns,
            state,
            shapes,
            domain,
            from,
            plain,
        }
    }

    fn stencil(&mut self, family: usize) -> Pattern {
        let factors = list(pick(&mut self.dice, &[[2, 2, 1], [2, 2, 1], [1, 2, 1], [3, 1, 1], [2, 3, 2]]));
        let (argument, domain, from) = match self.dice.usize(..8) {
            0 => ("stride", "smaller", "multiplied"),
            1 => ("upsample", "inputs.larger", "divided"),
            _ => return self.map("stencil", family),
        };
        let family = self.number();
        Pattern {
            arguments: vec![format!("{argument} = ({factors})")],
            shapes: Vec::from_iter((argument == "upsample").then(|| "domain".into())),
            domain: format!("{domain}(shape, [{factors}])"),
            from: format!("{from}(at, [{factors}])"),
            ..self.map("stencil", family)
        }
    }

    fn scan(&mut self, family: usize) -> Pattern {
        let (map, state) = (self.map("scan", family), Ty::value(&mut self.dice));
        let (axis, init, is_reversed) = (self.dice.usize(..3), state.literal(&mut self.dice), self.dice.bool());
        Pattern {
            arguments: vec![format!("axis = {}, init = {init}{}", AXES[axis], if is_reversed { ", rev" } else { "" })],
            returns: Ty::Tuple(vec![state.clone(), map.returns.clone()]),
            state: Some(state),
            plain: format!("(domain, scanned(domain, {axis}, {is_reversed}, {init}, &kernel))"),
            ..map
        }
    }

    fn reduction(&mut self, kernel: &str, family: usize) -> Pattern {
        let (map, form, mut ty) = (self.map("mapreduce", family), self.dice.usize(..3), Ty::pixel(&mut self.dice));
        let mut operation = pick(&mut self.dice, &["sum", "sum", "min", "max"]);
        if form == 2 && ty.is_float() && operation == "sum" {
            operation = "max";
        }
        let [mut combined, mut identity] = combination(&ty, operation, "a", "b");
        let mut argument = operation.to_owned();
        if form != 2 && one_in(&mut self.dice, 3) {
            let other = Ty::integer(&mut self.dice);
            let [first, start] = combination(&ty, operation, "a.0", "b.0");
            (combined, identity) = (format!("({first}, a.1 ^ b.1)"), format!("({start}, 0{other})"));
            ty = Ty::Tuple(vec![ty, other]);
            self.items += &format!("¶#[helper]\nfn {kernel}_combine(a: {ty}, b: {ty}) -> {ty} {{ {combined} }}\n");
            argument = format!("combine = {kernel}_combine, identity = {identity}");
        }
        let how = format!("items(domain, &kernel), &|a: {ty}, b: {ty}| {combined}, {identity}");
        let (axis, own_family) = (self.dice.usize(..3), Some(self.number()));
        let bins = format!("Shape::from({:?})", pick(&mut self.dice, &[[7, 1], [16, 16], [256, 1], [130, 70]]));
        let (option, family, plain) = match form {
            0 => (None, None, format!("((), reduced(domain, {how}))")),
            1 => (Some(format!("axis = {}", AXES[axis])), own_family, format!("along(domain, {axis}, {how})")),
            _ => (Some("by_key".into()), own_family, format!("binned({bins}, {how})")),
        };
        Pattern {
            arguments: [Some(argument), option].into_iter().flatten().collect(),
            returns: if form == 2 { Ty::Tuple(vec![Ty::named("u32"), ty.clone()]) } else { ty.clone() },
            results: (ty, family),
            shapes: Vec::from_iter((form == 2).then_some(bins)),
            plain,
            ..map
        }
    }
}

/// Two pixels combined, and the identity.
fn combination(ty: &Ty, operation: &str, a: &str, b: &str) -> [String; 2] {
    let of_parts = |which: usize| {
        ty.assemble(|at, part| {
            combination(part, operation, &format!("{a}[{at}]"), &format!("{b}[{at}]"))[which].clone()
        })
    };
    if let [Some(combined), Some(identity)] = [0, 1].map(of_parts) {
        return [combined, identity];
    }
    let (mark, [low, high]) = if ty.is_float() { ("§", ["NEG_INFINITY", "INFINITY"]) } else { ("", ["MIN", "MAX"]) };
    match operation {
        "sum" => [format!("{a} + {b}"), format!("0{ty}")],
        _ => [format!("{a}.{mark}{operation}({b})"), format!("{ty}::{}", if operation == "min" { high } else { low })],
    }
}
