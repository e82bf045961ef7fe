package io.silt.internal.delta.commit;

import java.util.List;
import java.util.logging.Level;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps Standalone's INFO lines, several for each commit, out of the application's log. Standalone has no setting
 * for that and SLF4J cannot set a level, so each common logging backend is told in its own way.
 */
final class StandaloneLogging {
    private static final Logger LOG = LoggerFactory.getLogger(StandaloneLogging.class);

    // Held here, since java.util.logging forgets the level of a logger that nothing refers to.
    private static final java.util.logging.Logger STANDALONE =
            java.util.logging.Logger.getLogger("io.delta.standalone");
    private static final java.util.logging.Logger ITS_PARQUET_READER = java.util.logging.Logger.getLogger("shadedelta");

    private StandaloneLogging() {}

    /** Raises the level from INFO to WARN. Any other level stays, so DEBUG still shows every line. */
    static void omitInfo() {
        for (java.util.logging.Logger jdkLogger : List.of(STANDALONE, ITS_PARQUET_READER)) {
            Logger logger = LoggerFactory.getLogger(jdkLogger.getName());
            if (logger.isInfoEnabled() && !logger.isDebugEnabled()) {
                try {
                    setToWarn(logger, jdkLogger);
                } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
                    LOG.info(
                            "Cannot set the logger {} to WARN. Do so in your logging configuration: {}",
                            logger.getName(),
                            e.toString());
                }
            }
        }
    }

    private static void setToWarn(Logger logger, java.util.logging.Logger jdkLogger)
            throws ReflectiveOperationException {
        Class<?> backend = logger.getClass();
        switch (backend.getName()) {
            case "org.slf4j.jul.JDK14LoggerAdapter" -> jdkLogger.setLevel(Level.WARNING);
            case "org.slf4j.simple.SimpleLogger" ->
                System.setProperty("org.slf4j.simpleLogger.log." + logger.getName(), "warn");
            case "ch.qos.logback.classic.Logger" -> {
                Class<?> level = backend.getClassLoader().loadClass("ch.qos.logback.classic.Level");
                backend.getMethod("setLevel", level)
                        .invoke(logger, level.getField("WARN").get(null));
            }
            case "org.apache.logging.slf4j.Log4jLogger" ->
                backend.getClassLoader()
                        .loadClass("org.apache.logging.log4j.core.config.Configurator")
                        .getMethod("setLevel", String.class, String.class)
                        .invoke(null, logger.getName(), "WARN");
            default -> throw new UnsupportedOperationException(backend.getName());
        }
    }
}
