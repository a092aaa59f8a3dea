// The component's entry. Streamlit calls it again whenever its data or the theme changes.

import { Reader } from "./reader.js";

const readers = new WeakMap();

export default function mount({ data, parentElement, setTriggerValue }) {
  let reader = readers.get(parentElement);
  if (reader?.config.scope !== data.scope) {
    reader?.close();
    reader = new Reader(data);
    readers.set(parentElement, reader);
    parentElement.append(reader.root);
    // Otherwise the link that led here would keep Enter and Space.
    reader.focus();
  }
  reader.update(data, setTriggerValue);
  return () => reader.close();
}
