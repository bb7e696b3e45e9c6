package sdcfarm.random;

import java.io.FilePermission;
import java.net.SocketPermission;
import java.security.Permission;

/**
 * Keeps random inputs from writing files, starting programs or using the network, on a JDK up to
 * 23.
 */
final class Guard extends SecurityManager {
    /** The sequence under way has tried, so it must not become a test. */
    static volatile boolean refused;

    static volatile boolean isOn;

    static void install() {
        try {
            System.setSecurityManager(new Guard());
        } catch (UnsupportedOperationException since24) {
            System.err.println(
                    "This JDK has no security manager, so the class's use of files isn't guarded.");
        }
    }

    @Override
    public void checkPermission(Permission permission) {
        if (isOn
                && (permission instanceof SocketPermission
                        || permission.getName().startsWith("exitVM")
                        || permission instanceof FilePermission
                                && !permission.getActions().startsWith("read")
                        || permission instanceof FilePermission
                                && permission.getActions().contains(","))) {
            refused = true;
            throw new SecurityException(permission.toString());
        }
    }

    @Override
    public void checkPermission(Permission permission, Object context) {
        checkPermission(permission);
    }
}
