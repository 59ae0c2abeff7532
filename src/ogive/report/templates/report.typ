// Every string comes from the JSON, and so is set as text.
#let report = json(bytes(sys.inputs.document))
#let (ink, grey, rule, wash) = (rgb("1f2933"), rgb("58636f"), rgb("dde2e7"), rgb("f4f6f8"))
#let colours = (
  fix: (white, rgb("b3400b")),
  review: (rgb("5c3d00"), rgb("fbe3a6")),
  keep: (rgb("0b5a43"), rgb("dff3ec")),
  unsure: (rgb("3d4752"), rgb("e4e8ec")),
)

#set document(title: report.subtitle + ": " + report.title)
#set page(paper: "a4", margin: (x: 18mm, y: 18mm), numbering: "1")
#set text(font: "DejaVu Sans", size: 8.5pt, fill: ink)
#set par(leading: 0.7em)
#show heading: set block(above: 1.5em, below: 0.9em)

#let aside(body) = text(size: 7.5pt, fill: grey, body)
// A long name with no spaces may break anywhere.
#let breakable(name) = name.replace(regex("\S{18}"), found => found.text + "\u{200b}")
#let badge(verdict) = if verdict in colours {
  let (letters, ground) = colours.at(verdict)
  box(width: 38pt, outset: (y: 2.5pt), radius: 6pt, fill: ground, align(center, text(size: 7pt, weight: "bold", fill: letters, verdict)))
}
#let picture(part, width: 100%) = block(breakable: false, {
  image(bytes(part.svg), format: "svg", width: width, alt: part.caption)
  v(-0.7em)
  aside(part.caption)
})
#let listing(part) = {
  let crowded = part.headings.len() > 8 and part.rows.any(row => row.first().len() > 12) // smaller type then leaves room for long names
  set text(size: if crowded { 6.5pt } else { 7.5pt })
  block(sticky: true, below: 0.5em, text(fill: grey, weight: "bold", part.caption))
  table(
    columns: (if part.rows.any(row => row.first().len() > 24) { 1fr } else { auto },) + (auto,) * (part.headings.len() - 1),
    align: (x, y) => (if part.styles.at(x) == "number" { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x: if crowded { 3pt } else { 5pt }, y: 3.5pt),
    stroke: (x, y) => (bottom: 0.5pt + if y == 0 { grey } else { rule }),
    table.header(..part.headings.map(words => strong(if part.anchors != () and words.len() > 9 { words.replace(regex(" \S+$"), last => "\n" + last.text.trim()) } else { words }))),
    ..part.rows.map(row => row.zip(part.styles).map(((cell, style)) => if style == "verdict" { badge(cell) } else { breakable(cell) })).flatten(),
  )
}

#aside(upper(report.subtitle))
#block(above: 0.8em, text(size: 17pt, weight: "bold", breakable(report.title)))

#for part in report.blocks {
  if part.kind == "heading" {
    heading(level: part.level, part.text)
  } else if part.kind == "text" {
    par(part.text)
  } else if part.kind == "aside" {
    block(sticky: true, aside(part.text))
  } else if part.kind == "warning" {
    block(width: 100%, inset: 8pt, fill: rgb("fdf3ea"), stroke: (left: 3pt + rgb("d55e00")), part.text)
  } else if part.kind == "code" {
    block(width: 100%, inset: 8pt, fill: wash, raw(part.text))
  } else if part.kind == "bullets" {
    list(..part.lines)
  } else if part.kind == "facts" {
    grid(
      columns: (1fr,) * part.facts.len(),
      gutter: 5pt,
      ..part.facts.map(((label, value)) => block(width: 100%, inset: 7pt, radius: 4pt, fill: wash, {
        aside(label)
        linebreak()
        text(size: 13pt, weight: "bold", value)
      })),
    )
  } else if part.kind == "pictures" and part.pictures.len() == 1 {
    picture(part.pictures.first(), width: 85%)
  } else if part.kind == "pictures" {
    grid(columns: (1fr, 1fr), gutter: 12pt, ..part.pictures.map(picture))
  } else if part.kind == "table" {
    if part.terms != () { block(sticky: true, aside(part.terms.map(((term, meaning)) => strong(term + ":") + " " + meaning + ". ").join())) }
    block(breakable: part.rows.len() > 14, listing(part))
  } else if part.kind == "attention" {
    table(
      columns: (auto, 1fr),
      inset: (x: 3pt, y: 6pt),
      stroke: (x, y) => (top: 0.5pt + rule),
      ..part.entries.map(entry => (badge(entry.verdict), strong(breakable(entry.item) + ":") + " " + entry.reason)).flatten(),
    )
  } else if part.kind == "card" {
    block(width: 100%, breakable: false, inset: 9pt, radius: 5pt, stroke: 0.5pt + rule, {
      text(size: 10pt, weight: "bold", breakable(part.head.item)) + h(6pt) + badge(part.head.verdict)
      linebreak()
      if part.wording != "" { emph(breakable(part.wording)) + linebreak() }
      aside(part.line)
      par(part.head.reason)
      let parts = part.pictures.map(picture)
      if part.table != none {
        parts.push(grid.cell(colspan: if parts.len() == 1 { 1 } else { 2 }, listing(part.table)))
      }
      grid(columns: (1fr, 1fr), gutter: 10pt, ..parts)
    })
  }
}
