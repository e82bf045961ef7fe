package io.silt.internal.ingest.hub;

import java.util.Locale;
import java.util.Set;

/**
 * Which event hub is meant, in one spelling. The trigger tells only the host, so the other parts may be empty.
 *
 * @param port tells emulators on one host apart; empty for the standard ones
 */
public record HubAddress(String host, String port, String hub) {
    private static final Set<String> STANDARD_PORTS = Set.of("443", "5671", "5672");

    /** Reads {@code [scheme://]host[:port][/hub]}. */
    public static HubAddress parse(String text) {
        String[] path = text.strip()
                .toLowerCase(Locale.ROOT)
                .replaceFirst("^\\w+://", "")
                .split("/", 2);
        String[] authority = path[0].split(":", 2);
        return new HubAddress(
                authority[0].replaceFirst("\\.$", ""),
                authority.length < 2 || STANDARD_PORTS.contains(authority[1]) ? "" : authority[1],
                path.length < 2 ? "" : path[1]);
    }

    /** Whether no part that both have differs. */
    public boolean matches(HubAddress other) {
        return host.equals(other.host) && agree(port, other.port) && agree(hub, other.hub);
    }

    private static boolean agree(String one, String other) {
        return one.isEmpty() || other.isEmpty() || one.equals(other);
    }

    @Override
    public String toString() {
        return host + (port.isEmpty() ? "" : ":" + port) + (hub.isEmpty() ? "" : "/" + hub);
    }
}
