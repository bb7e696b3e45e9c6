// A hidden tab's own timers run once a minute, and it would miss the farm's last words. A worker's keep time.
onmessage = ({ data: delay }) => setTimeout(() => postMessage(null), delay);
