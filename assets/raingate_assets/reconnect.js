// When the connection drops, say so, and reload once the server answers. The analysis is saved, so nothing is lost.
if (document.getElementById("reconnecting")) return
const banner = document.body.appendChild(document.createElement("div"))
Object.assign(banner, {id: "reconnecting", role: "alert"})
banner.textContent = "The connection is lost. Your work is saved, and this page will return by itself."
banner.style.cssText = "position:fixed; inset:auto 0 0; z-index:9999; padding:14px; text-align:center; color:#16222f; background:#e69f00"
const retry = () => setTimeout(() => fetch("static/js/bokeh.min.js", {method: "HEAD", cache: "no-store"})
  .then((reply) => reply.ok ? location.reload() : retry(), retry), 2000)
retry()
