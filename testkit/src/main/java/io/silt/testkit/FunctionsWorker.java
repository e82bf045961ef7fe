package io.silt.testkit;

import static java.util.Objects.requireNonNull;

import com.microsoft.azure.functions.ExecutionContext;
import com.microsoft.azure.functions.annotation.BindingName;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the Functions Java worker, in a JVM that has nothing of Silt on its own class path. It loads the staged
 * jars in one child loader, which is the context loader only during an invocation.
 */
public final class FunctionsWorker {
    record Invocation(int id, String entryPoint, Map<String, Object> bindings) implements Serializable {}

    /** {@code failure} is null after a success. */
    public record Outcome(int id, @Nullable String failure, List<String> log) implements Serializable {}

    private FunctionsWorker() {}

    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        List<URL> jars = new ArrayList<>(List.of(Path.of(arguments[0]).toUri().toURL()));
        try (DirectoryStream<Path> lib =
                Files.newDirectoryStream(Path.of(arguments[0]).resolveSibling("lib"), "*.jar")) {
            for (Path jar : lib) {
                jars.add(jar.toUri().toURL());
            }
        }
        Collections.shuffle(jars, new Random(1));
        ClassLoader app = new URLClassLoader(jars.toArray(URL[]::new));
        ObjectOutputStream out = new ObjectOutputStream(System.out);
        out.flush();
        System.setOut(System.err);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (ObjectInputStream in = new ObjectInputStream(System.in)) {
            while (true) {
                Invocation invocation = (Invocation) in.readObject();
                threads.execute(() -> reply(out, invoke(app, invocation)));
            }
        } catch (EOFException e) {
            System.exit(0);
        }
    }

    private static synchronized void reply(ObjectOutputStream out, Outcome outcome) {
        try {
            out.writeObject(outcome);
            out.reset();
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Outcome invoke(ClassLoader app, Invocation invocation) {
        List<String> log = new CopyOnWriteArrayList<>();
        Thread.currentThread().setContextClassLoader(app);
        try {
            int dot = invocation.entryPoint().lastIndexOf('.');
            Class<?> type = app.loadClass(invocation.entryPoint().substring(0, dot));
            Method method = Stream.of(type.getMethods())
                    .filter(each ->
                            each.getName().equals(invocation.entryPoint().substring(dot + 1)))
                    .findFirst()
                    .orElseThrow();
            method.invoke(
                    type.getConstructor().newInstance(),
                    Stream.of(method.getParameters())
                            .map(parameter -> bind(parameter, invocation, log))
                            .toArray());
            return new Outcome(invocation.id(), null, log);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            return new Outcome(
                    invocation.id(), String.valueOf(e instanceof InvocationTargetException ? e.getCause() : e), log);
        } finally {
            Thread.currentThread().setContextClassLoader(ClassLoader.getSystemClassLoader());
        }
    }

    private static Object bind(Parameter parameter, Invocation invocation, List<String> log) {
        if (parameter.getType() != ExecutionContext.class) {
            BindingName name = parameter.getAnnotation(BindingName.class);
            return requireNonNull(
                    invocation.bindings().get(name == null ? "" : name.value()), "no such binding: " + name);
        }
        Logger logger = Logger.getAnonymousLogger();
        logger.setUseParentHandlers(false);
        logger.addHandler(new Handler() {
            @Override
            public void publish(LogRecord line) {
                log.add(line.getMessage());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
        return Proxy.newProxyInstance(
                FunctionsWorker.class.getClassLoader(),
                new Class<?>[] {ExecutionContext.class},
                (proxy, method, arguments) -> method.getName().equals("getLogger") ? logger : null);
    }
}
