"""What is asked of the page whatever it shows."""

# The texts whose contrast with what is behind them is below WCAG's 4.5.
FAINT_TEXTS = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (element) => {
    const colour = parts(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  return [...document.querySelectorAll('body *')].filter((element) => {
    if (![...element.childNodes].some((node) => node.data?.trim())) return false;
    if (element.tagName === 'title') return false;
    const style = getComputedStyle(element);
    const ink = parts(element instanceof SVGElement ? style.fill : style.color);
    const ratio = light(ink) / light(behind(element));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.textContent);
}"""

OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll('section, .tile')]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.innerText.slice(0, 30))"""

FRAME = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


EVERY_LOOK = [("dark", 360), ("light", 768), ("dark", 1280), ("light", 1280)]
PHONE_AND_DESK = [("dark", 360), ("light", 1280)]


def tile(page, title):
    return page.locator(".tile", has=page.locator("h2", has_text=title))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True).first


def check_legible(page, picture, looks=EVERY_LOOK):
    """In light and dark, wide and narrow. Leaves pictures whose paths begin with `picture`."""
    for scheme, width in looks:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        page.evaluate(FRAME)
        page.screenshot(path=f"{picture}-{scheme}-{width}.png", full_page=True, caret="initial")
        assert page.evaluate(FAINT_TEXTS) == [], scheme
        assert page.evaluate(OVERFLOWING) == [], width
