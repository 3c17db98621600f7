// A file button. It sends each file in pieces, since one large message would end the connection.
const PIECE = 4_000_000

export function render({model}) {
  const holder = document.createElement("span")
  const input = Object.assign(document.createElement("input"), {type: "file", multiple: model.multiple, hidden: true})
  const button = Object.assign(document.createElement("button"), {textContent: model.label, onclick: () => input.click()})
  const status = Object.assign(document.createElement("span"), {role: "status"})
  const colour = "var(--mui-palette-primary-main)"
  input.ariaLabel = model.label
  button.style.cssText = `font: 700 13px Roboto, sans-serif; padding: 8px 15px; border-radius: 8px; cursor: pointer;
    border: 1px solid ${colour}; background: ${model.filled ? colour : "none"};
    color: ${model.filled ? "var(--mui-palette-primary-contrastText)" : colour}`
  input.onchange = async () => {
    const files = [...input.files]
    if (files.reduce((total, file) => total + file.size, 0) > model.max_bytes) {
      status.textContent = ` Uploads are limited to ${model.max_bytes / 1e6} MB.`
    } else {
      status.textContent = " Uploading…"
      for (const file of files) for (let start = 0; start === 0 || start < file.size; start += PIECE) {
        const data = await file.slice(start, start + PIECE).arrayBuffer()
        const last = file === files.at(-1) && start + PIECE >= file.size
        model.send_msg({name: file.name, data, first: file === files[0] && !start, last})
      }
      status.textContent = ""
    }
    input.value = ""
  }
  holder.append(input, button, status)
  return holder
}
