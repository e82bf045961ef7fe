package io.silt.internal.operator.errors;

import io.silt.SiltException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpTimeoutException;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Tells what an exception from a user's Java code means: a row to quarantine, or code that is out of order. */
public final class UserFailures {
    private static final int LONGEST_CAUSE = 500;
    private static final List<Class<? extends Exception>> NETWORK = List.of(
            SocketException.class,
            SocketTimeoutException.class,
            UnknownHostException.class,
            HttpTimeoutException.class);

    private UserFailures() {}

    /** Whether it comes from the network, so that no row is to blame. */
    public static boolean isOfNetwork(Throwable thrown) {
        return ExceptionUtils.stream(thrown)
                .anyMatch(cause -> NETWORK.stream().anyMatch(type -> type.isInstance(cause)));
    }

    public static Optional<Throwable> thrownBy(Runnable call) {
        try {
            call.run();
            return Optional.empty();
        } catch (RuntimeException | AssertionError | StackOverflowError thrown) {
            return Optional.of(thrown);
        }
    }

    /** The detail of a quarantine row. */
    public static String detail(String step, Throwable thrown) {
        return step + " fails: " + StringUtils.abbreviate(thrown.toString(), LONGEST_CAUSE);
    }

    /** The failure that stops the table. */
    public static SiltException stop(String code, Throwable thrown) {
        return new SiltException(
                "The " + code + " failed: " + thrown + ". The batch runs again once it is mended.", thrown);
    }
}
