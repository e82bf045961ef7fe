package io.silt.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.util.Threads;
import io.silt.testkit.Azurite;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Stands before Azurite, and holds each request back as the way to a storage account would. */
public final class SlowProxy implements AutoCloseable {
    private final ServerSocket server = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
    private final Azurite target;
    private final Duration delay;
    private final Consumer<String> listener;

    SlowProxy(Azurite target, Duration delay) throws IOException {
        this(target, delay, request -> {});
    }

    /** {@code listener} gets the first line of each request as it is passed on. */
    public SlowProxy(Azurite target, Duration delay, Consumer<String> listener) throws IOException {
        this.listener = listener;
        this.target = target;
        this.delay = delay;
        Threads.daemon("proxy", this::accept).start();
    }

    public Azurite account() {
        return target.through(server.getLocalPort());
    }

    private void accept() {
        try {
            while (true) {
                Socket client = server.accept();
                Socket store = new Socket(
                        InetAddress.getLoopbackAddress(),
                        URI.create(target.endpoint()).getPort());
                AtomicBoolean answered = new AtomicBoolean(true);
                pump(store, client, part -> answered.set(true));
                pump(client, store, part -> {
                    if (answered.getAndSet(false)) {
                        Threads.sleep(delay);
                        listener.accept(new String(part, 0, 500, UTF_8)
                                .lines()
                                .findFirst()
                                .orElseThrow());
                    }
                });
            }
        } catch (IOException closed) {
            // The benchmark is over.
        }
    }

    private static void pump(Socket from, Socket to, Consumer<byte[]> beforeEachPart) {
        Threads.daemon("pump", () -> {
                    try (from;
                            to) {
                        to.setTcpNoDelay(true);
                        byte[] buffer = new byte[1 << 16];
                        for (int count = from.getInputStream().read(buffer);
                                count >= 0;
                                count = from.getInputStream().read(buffer)) {
                            beforeEachPart.accept(buffer);
                            to.getOutputStream().write(buffer, 0, count);
                        }
                    } catch (IOException closed) {
                        // One side has hung up, and now the other has too.
                    }
                })
                .start();
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
