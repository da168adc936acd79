using System;
using System.IO;
using System.IO.Pipes;
using System.Runtime.InteropServices;

namespace Jobgate
{
    /// <summary>The report channel: lines of JSON to and from workerd.</summary>
    sealed class Channel
    {
        const string PipePrefix = @"\\.\pipe\";

        readonly StreamReader fromDaemon;
        readonly Stream toDaemon;

        public Channel(Stream inbound, Stream outbound)
        {
            fromDaemon = new StreamReader(inbound, Program.Utf8);
            toDaemon = outbound;
        }

        public static Channel Open()
        {
            string name = Environment.GetEnvironmentVariable("JOB_CHANNEL") ?? "";
            bool hasDescriptor = !string.IsNullOrEmpty(Environment.GetEnvironmentVariable("JOB_SOCKET"));
            if (name == "" && !hasDescriptor)
                throw new SetupException("the worker class loads, but has no job: this program is to be a handler's command, and whatever runs it must pass on JOB_CHANNEL");
            if (Program.OnWindows)
                return OpenPipe(name);
            // The name comes first, since a launcher may have put anything at descriptor 3.
            Stream socket = UnixSocket.Connect(name) ?? new UnixSocket(3);
            return new Channel(socket, socket);
        }

        // Windows lets a waiting read hold up the writes on its handle, so each way has its own.
        static Channel OpenPipe(string name)
        {
            return new Channel(Connect(name, PipeDirection.In), Connect(name, PipeDirection.Out));
        }

        static Stream Connect(string name, PipeDirection direction)
        {
            NamedPipeClientStream pipe = new NamedPipeClientStream(".", name.Substring(PipePrefix.Length), direction);
            pipe.Connect(30000);
            return pipe;
        }

        /// <summary>Returns null when the channel has closed.</summary>
        public string Receive()
        {
            return fromDaemon.ReadLine();
        }

        public void Send(JsonLine report)
        {
            byte[] line = Program.Utf8.GetBytes(report + "\n");
            lock (toDaemon)
                toDaemon.Write(line, 0, line.Length);
        }
    }

    /// <summary>A socket by its descriptor, which Mono's own streams cannot adopt.</summary>
    sealed class UnixSocket : Stream
    {
        readonly int descriptor;

        public UnixSocket(int descriptor)
        {
            this.descriptor = descriptor;
        }

        /// <summary>Returns null if the path cannot be reached.</summary>
        public static UnixSocket Connect(string path)
        {
            const int unixFamily = 1, streamType = 1;
            // A sockaddr_un starts with a 16-bit family, but on macOS with a length and an 8-bit family.
            byte[] address = Program.Utf8.GetBytes("\0\0" + path + "\0");
            address[BitConverter.IsLittleEndian && !Directory.Exists("/System/Library") ? 0 : 1] = unixFamily;
            int descriptor = socket(unixFamily, streamType, 0);
            if (path != "" && connect(descriptor, address, address.Length) == 0)
                return new UnixSocket(descriptor);
            close(descriptor);
            return null;
        }

        public override int Read(byte[] buffer, int offset, int count)
        {
            int done;
            do
                done = (int)recv(descriptor, ref buffer[offset], new IntPtr(count), 0);
            while (WasInterrupted(done));
            return done;
        }

        public override void Write(byte[] buffer, int offset, int count)
        {
            for (int end = offset + count; offset < end;)
            {
                int done = (int)send(descriptor, ref buffer[offset], new IntPtr(end - offset), 0);
                if (!WasInterrupted(done))
                    offset += done;
            }
        }

        static bool WasInterrupted(int result)
        {
            const int eintr = 4;
            int errno = Marshal.GetLastWin32Error();
            if (result < 0 && errno != eintr)
                throw new SetupException("cannot use the report channel (errno " + errno + "); whatever runs the host must pass on JOB_CHANNEL or descriptor 3");
            return result < 0;
        }

        [DllImport("libc")]
        static extern int socket(int family, int type, int protocol);

        [DllImport("libc")]
        static extern int connect(int socket, byte[] address, int length);

        [DllImport("libc")]
        static extern int close(int descriptor);

        [DllImport("libc", SetLastError = true)]
        static extern IntPtr recv(int socket, ref byte buffer, IntPtr count, int flags);

        [DllImport("libc", SetLastError = true)]
        static extern IntPtr send(int socket, ref byte buffer, IntPtr count, int flags);

        public override bool CanRead { get { return true; } }
        public override bool CanWrite { get { return true; } }
        public override bool CanSeek { get { return false; } }
        public override long Length { get { throw new NotSupportedException(); } }
        public override long Position { get { throw new NotSupportedException(); } set { throw new NotSupportedException(); } }
        public override long Seek(long offset, SeekOrigin origin) { throw new NotSupportedException(); }
        public override void SetLength(long length) { throw new NotSupportedException(); }
        public override void Flush() { }
    }
}
