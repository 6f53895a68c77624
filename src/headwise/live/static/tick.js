setInterval(() => postMessage(null), 33);
