// The manual's search runs in a worker, which a page opened from a file may not start. This runs it in a frame.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(url) {
      super();
      const frame = Object.assign(document.createElement("iframe"), { hidden: true });
      document.body.append(frame);
      const inner = frame.contentWindow;
      const send = inner.postMessage.bind(inner);
      inner.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
      const script = Object.assign(inner.document.createElement("script"), { src: url });
      const loaded = new Promise((resolve) => script.addEventListener("load", resolve));
      inner.document.head.append(script);
      this.postMessage = (data) => loaded.then(() => send(data, "*"));
    }
  };
}
