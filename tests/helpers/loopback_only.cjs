// Node loads this first, so that a program cannot connect to anything but 127.0.0.1.
const net = require("node:net");
const connect = net.Socket.prototype.connect;

net.Socket.prototype.connect = function (...given) {
  const [options] = given.flat();
  if (options?.host === "127.0.0.1") return connect.apply(this, given);
  process.nextTick(() => this.destroy(new Error("Only loopback may be reached.")));
  this.connecting = true;
  return this;
};
