"""Serve PICTURE as a live H.264 camera at rtsp://admin:PASSWORD@127.0.0.1:PORT/camera.

It runs on the system's Python, which has GStreamer's bindings, and prints the port when ready.
"""

import sys

import gi

gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

picture, port, password = sys.argv[1:]
Gst.init(None)
server, factory = GstRtspServer.RTSPServer(), GstRtspServer.RTSPMediaFactory()
server.set_address("127.0.0.1")
server.set_service(port)
factory.set_launch(
    f'( filesrc location="{picture}" ! jpegdec ! imagefreeze is-live=true ! '
    "video/x-raw,framerate=25/1 ! x264enc tune=zerolatency speed-preset=ultrafast key-int-max=10 "
    "threads=1 ! "  # a key frame in several slices reaches FFmpeg cut in two
    "rtph264pay name=pay0 config-interval=-1 )"
)
role, _ = Gst.Structure.from_string(
    "viewer, media.factory.access=(boolean)true, media.factory.construct=(boolean)true"
)
factory.add_role_from_structure(role)
token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
token.set_string("media.factory.role", "viewer")
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", password), token)
server.set_auth(auth)
server.get_mount_points().add_factory("/camera", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
