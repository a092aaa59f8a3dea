// The only part of the reader that Streamlit redraws: it carries requests and replies, so an
// edit never sends the reader's code or the document again.

export default function carry({ data, setTriggerValue }) {
  const wire = (globalThis.laffWire ??= {});
  const send = (request) => setTriggerValue("request", request);
  wire.send = send;
  wire.receive?.(data);
  return () => {
    if (wire.send === send) wire.send = null;
  };
}
