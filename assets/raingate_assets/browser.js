// Keeps the address, the visitor's cookie and the device's theme in step with the server.
const place = (search) => ["page", "lesson"].map((name) => new URLSearchParams(search).get(name)).join()

export function render({model}) {
  document.cookie = model.cookie
  onpopstate = () => {
    Object.assign(document.body, {inert: true}).style.opacity = 0.4  // a click now would be lost
    location.reload()
  }
  let opened = false  // the address that opened the page is replaced, so that Back leaves it
  const follow = () => {
    if (model.search === null) return
    const moved = opened && place(model.search) !== place(location.search)
    history[moved ? "pushState" : "replaceState"](null, "", location.pathname + model.search)
    opened = true
  }
  model.on("search", follow)
  follow()
  const device = matchMedia("(prefers-color-scheme: dark)")
  device.onchange = () => { model.device_dark = device.matches }
  device.onchange()
}
